#include "catalog/library.h"

#include "base/digest.h"
#include "catalog/links.h"
#include "catalog/store.h"

// In the layouts of conda, of NVIDIA's archives and of wheels.
#define ROOTS "{targets/*,.,nvidia/*}"

static GPtrArray *dirs_in(const char *prefix, const char *pattern) {
  GPtrArray *dirs = list_new();
  files_glob_resolved(dirs, prefix, pattern);
  return dirs;
}

// The real paths of the library's shared objects.
static GPtrArray *files_of(const Component *library, const GPtrArray *dirs) {
  GPtrArray *files = list_new();
  FOR_EACH (char, dir, dirs)
    files_glob_resolved(files, dir, "lib{cu,n}*.so.*");
  REMOVE_IF(char, file, files, component_of_file(file) != library);
  return files;
}

gboolean library_is_in(const Component *library, const char *dir) {
  g_autoptr(GPtrArray) includes = dirs_in(dir, ROOTS "/include");
  return component_is_installed(library, includes);
}

gboolean library_is_in_toolkit(const Component *library, const Install *toolkit) {
  g_autoptr(GPtrArray) files = files_of(library, toolkit->libraries);
  return files->len || component_is_installed(library, toolkit->includes);
}

// Takes `install`, whose directories are still those that the library lies in.
static Install *describe(const Home *home, const Component *library, Install *install) {
  g_autoptr(Install) owned = install;
  g_autoptr(GPtrArray) files = files_of(library, install->libraries);
  g_ptr_array_add(files, install_header(install, library->mark));
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (char, file, files)
    list_add(parts, install_add_identity_file(install, file));
  install->build = digest_list(parts);
  install->part = PART_LIBRARY;
  install->library = library;

  list_add(parts, install->prefix);
  g_autofree char *key = digest_list(parts);
  g_autofree char *headers =
      g_strdup_printf("%s/parts/%s-%.16s/include", home->cache, library->list, key);
  g_autofree char *libraries = g_canonicalize_filename("../lib", headers);
  const gboolean has_headers = component_is_installed(library, install->includes);
  const LinkFilter filter = {.only = library};
  gboolean linked = TRUE;
  FOR_EACH (char, dir, install->includes)
    linked &= links_add_headers(dir, headers, &filter, NULL);
  FOR_EACH (char, dir, install->libraries)
    linked &= links_add_libraries(dir, libraries, &filter, NULL);
  g_ptr_array_set_size(install->includes, 0);
  g_ptr_array_set_size(install->libraries, 0);
  if (has_headers)
    list_add(install->includes, headers);
  list_add(install->libraries, libraries);
  return linked ? g_steal_pointer(&owned) : NULL;
}

Install *library_in_store(const Home *home, const Component *library, const char *version) {
  g_autofree char *prefix = store_path(home, library->list, version);
  if (!library_is_in(library, prefix))
    return NULL;
  Install *install = install_new(prefix);
  install->version = g_strdup(version);
  install->origin = g_strdup("fetched");
  files_glob_resolved(install->includes, prefix, ROOTS "/include");
  files_glob_resolved(install->libraries, prefix, ROOTS "/{lib,lib64}");
  return describe(home, library, install);
}

Install *library_in_toolkit(const Home *home, const Component *library, const Install *toolkit) {
  if (!library_is_in_toolkit(library, toolkit))
    return NULL;
  Install *install = install_new(toolkit->prefix);
  install->origin = g_strdup(toolkit->origin);
  list_extend(install->includes, toolkit->includes);
  list_extend(install->libraries, toolkit->libraries);
  // The files of a wheel do not tell their version, so that library goes by its toolkit's.
  g_autoptr(GPtrArray) files = files_of(library, toolkit->libraries);
  FOR_EACH (char, file, files)
    if (!install->version)
      install->version = text_capture("\\.so\\.(\\d+(\\.\\d+){2,3})$", file, 1);
  if (!install->version)
    install->version = g_strdup(toolkit->version);
  return describe(home, library, install);
}
