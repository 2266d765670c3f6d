#include "catalog/install.h"

#include "base/digest_file.h"
#include "base/files.h"
#include "base/list.h"

Install *install_new(const char *prefix) {
  Install *install = g_new0(Install, 1);
  *install = (Install){.prefix = g_strdup(prefix), .includes = list_new(), .libraries = list_new()};
  install->identity_files = json_object();
  return install;
}

void install_free(Install *install) {
  if (!install)
    return;
  g_free(install->version);
  g_free(install->build);
  g_free(install->prefix);
  g_free(install->origin);
  g_ptr_array_unref(install->includes);
  g_ptr_array_unref(install->libraries);
  g_free(install->control);
  g_free(install->companions);
  g_free(install->compiler);
  g_free(install->ptxas);
  json_decref(install->identity_files);
  build_tree_free(install->tree);
  g_free(install);
}

GPtrArray *install_versions(const GPtrArray *installs) {
  GPtrArray *versions = list_new();
  FOR_EACH (Install, install, installs)
    list_add(versions, install->version);
  return versions;
}

gboolean install_is_from(const Install *install, const char *origin) {
  g_autofree char *noted = files_read_note(install->prefix, INSTALL_ORIGIN_NOTE);
  return noted && !g_strcmp0(noted, origin);
}

char *install_header(const Install *install, const char *name) {
  FOR_EACH (char, dir, install->includes) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&path);
  }
  return NULL;
}

const char *install_add_identity_file(Install *install, const char *path) {
  g_autofree char *digest = path ? digest_file(path) : NULL;
  if (digest)
    json_object_set_new_nocheck(install->identity_files, path, json_string(digest));
  return digest ? json_get_text(install->identity_files, path) : "absent";
}

gboolean install_unchanged(const Install *install, gboolean thorough) {
  const char *path = NULL;
  json_t *known = NULL;
  json_object_foreach (install->identity_files, path, known) {
    g_autofree char *digest = digest_file(path);
    if (g_strcmp0(digest, json_string_value(known)) != 0)
      return FALSE;
  }
  return !install->tree || build_tree_unchanged(install->tree, thorough);
}
