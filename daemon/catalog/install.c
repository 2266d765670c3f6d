#include "catalog/install.h"

#include "base/digest_file.h"

Install *install_new(const char *prefix) {
  Install *install = STRUCT_NEW(Install, .prefix = g_strdup(prefix), .includes = list_new(),
                                .libraries = list_new());
  install->identity_files = json_object();
  return install;
}

void install_free(Install *install) {
  if (!install)
    return;
  UNREF_LISTS(install->includes, install->libraries);
  json_decref(install->identity_files);
  build_tree_free(install->tree);
  FREE_ALL(install->version, install->build, install->prefix, install->origin, install->control,
           install->companions, install->compiler, install->ptxas, install);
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
  FOR_MEMBER (path, known, install->identity_files) {
    g_autofree char *digest = digest_file(path);
    if (g_strcmp0(digest, json_string_value(known)) != 0)
      return FALSE;
  }
  return !install->tree || build_tree_unchanged(install->tree, thorough);
}
