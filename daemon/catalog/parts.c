#include "catalog/parts.h"

#include "catalog/host_compiler.h"
#include "catalog/library.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "model/cell.h"

#define TARGETS                                                                                    \
  "sm_50 sm_52 sm_60 sm_61 sm_70 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_110 sm_120 " \
  "sm_121"
#define CONDA_COMPILER "bin/*-conda*-linux-gnu-g++"

static Install *add_part(GPtrArray *found, Part part, const char *version, const char *prefix,
                         const char *origin) {
  Install *install = install_new(prefix);
  install->part = part;
  install->version = g_strdup(version);
  install->build = g_strdup(version);
  install->origin = g_strdup(origin);
  g_ptr_array_add(found, install);
  return install;
}

static void add_libraries(GPtrArray *found, const Home *home, const Component *library,
                          const GPtrArray *toolkits) {
  g_autoptr(GPtrArray) stored = store_versions(home, library->list);
  FOR_EACH (char, version, stored)
    g_ptr_array_add(found, library_in_store(home, library, version));
  FOR_EACH (Install, toolkit, toolkits)
    g_ptr_array_add(found, library_in_toolkit(home, library, toolkit));
  while (g_ptr_array_remove(found, NULL))
    continue;
}

static void add_ptxas(GPtrArray *found, const Install *toolkit) {
  Install *ptxas = add_part(found, PART_PTXAS, toolkit->version, toolkit->prefix, toolkit->origin);
  ptxas->ptxas = g_strdup(toolkit->ptxas);
  g_free(ptxas->build);
  ptxas->build = g_strdup(install_add_identity_file(ptxas, toolkit->ptxas));
}

// Only GCC's versions have one order. Clang is named in the configuration, or with -ccbin.
static void add_host_compilers(GPtrArray *found, const Home *home) {
  g_autoptr(GPtrArray) paths = host_compiler_candidates();
  g_autofree char *store = store_path(home, AXIS_HOST_COMPILER, NULL);
  files_glob(paths, store, "*/" CONDA_COMPILER);
  FOR_EACH (char, path, paths) {
    g_autoptr(HostCompiler) host = host_compiler_identify(path, NULL);
    g_autofree char *version =
        host && host->gcc_major ? text_capture("\\d+(\\.\\d+)+", host->name, 0) : NULL;
    g_autofree char *prefix = g_canonicalize_filename("../..", path);
    if (version)
      add_part(found, PART_HOST_COMPILER, version, prefix,
               files_is_under(path, store) ? "fetched" : "found")
          ->compiler = g_strdup(path);
  }
}

GPtrArray *parts_installed(const Home *home, Part part, const char *list,
                           const GPtrArray *toolkits) {
  GPtrArray *found = g_ptr_array_new();
  g_autoptr(GPtrArray) targets = part == PART_ARCH ? parts_known(part, list) : list_new();
  FOR_EACH (char, target, targets)
    add_part(found, part, target, "", "built-in");
  if (part == PART_LIBRARY)
    add_libraries(found, home, component_of_list(list), toolkits);
  else if (part == PART_HOST_COMPILER)
    add_host_compilers(found, home);
  else if (part == PART_PTXAS)
    FOR_EACH (Install, toolkit, toolkits)
      add_ptxas(found, toolkit);
  return found;
}

GPtrArray *parts_known(Part part, const char *list) {
  if (part == PART_ARCH)
    return list_split(TARGETS, " ");
  return part == PART_PTXAS ? releases_versions(LIST_NVCC) : releases_library_versions(list, NULL);
}

gboolean parts_verify(const Axis *axis, const char *version, const char *dir, GError **error) {
  const Component *library = component_of_list(axis->name);
  if (library)
    return library_is_in(library, dir) ||
           error_set(error, "the packages of %s %s lack %s", axis->name, version, library->mark);
  g_autofree char *path = files_first(dir, CONDA_COMPILER);
  g_autoptr(HostCompiler) host =
      path ? host_compiler_identify(path, error) : error_null(error, "the packages hold no g++");
  return host != NULL;
}
