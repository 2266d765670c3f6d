#include "catalog/install.h"

#include "base/list.h"

Install *install_new(const char *prefix) {
  Install *install = g_new0(Install, 1);
  *install = (Install){.prefix = g_strdup(prefix), .includes = list_new(), .libraries = list_new()};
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
  g_free(install);
}

GPtrArray *install_versions(const GPtrArray *installs) {
  GPtrArray *versions = list_new();
  FOR_EACH (Install, install, installs)
    list_add(versions, install->version);
  return versions;
}

char *install_header(const Install *install, const char *name) {
  FOR_EACH (char, dir, install->includes) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
      return g_steal_pointer(&path);
  }
  return NULL;
}
