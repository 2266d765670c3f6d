#include "catalog/discover.h"

#include "catalog/releases.h"
#include "model/cell.h"

// A prefix may be a wheel's own directory, site-packages, or a whole Python environment.
#define WHEELS "{,nvidia/,lib/python3*/{site,dist}-packages/nvidia/}"

static void add_conda_environments(GPtrArray *prefixes) {
  g_autofree char *text = files_read_note(g_get_home_dir(), ".conda/environments.txt");
  g_autoptr(GPtrArray) listed = list_split(text, "\n");
  list_extend(prefixes, listed);
  files_glob(prefixes, g_get_home_dir(),
             "{.conda,miniconda3,miniforge3,anaconda3,micromamba,.local/share/mamba}/envs/*");
}

static void add_usual_places(GPtrArray *prefixes) {
  static const char *const variables[] = {"CUDA_HOME",    "CUDA_PATH",   "CUDA_ROOT",
                                          "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH"};
  for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
    g_autoptr(GPtrArray) named = list_split(g_getenv(variables[i]), ":");
    list_extend(prefixes, named);
  }
  files_glob(prefixes, "/", "{usr/local,opt}/cuda*");
  files_glob(prefixes, "/opt/nvidia/hpc_sdk", "Linux_*/*/cuda/[0-9]*");
  if (g_getenv("NVHPC_ROOT"))
    files_glob(prefixes, g_getenv("NVHPC_ROOT"), "cuda/[0-9]*");
  add_conda_environments(prefixes);
  g_autoptr(GPtrArray) path = list_split(g_getenv("PATH"), ":");
  FOR_EACH (char, dir, path)
    if (g_path_is_absolute(dir))
      g_ptr_array_add(prefixes, g_canonicalize_filename("..", dir));
  files_glob(prefixes, g_get_home_dir(), "{.local,.pyenv/versions/*}");
  list_add(prefixes, "/usr/local");
  list_add(prefixes, "/usr");
}

gboolean discover_is_explicit(void) { return g_getenv("CUBISECT_TOOLKITS") != NULL; }

GPtrArray *discover_prefixes(void) {
  g_autoptr(GPtrArray) candidates = list_split(g_getenv("CUBISECT_TOOLKITS"), ":");
  if (!discover_is_explicit())
    add_usual_places(candidates);
  GPtrArray *prefixes = list_new();
  FOR_EACH (char, candidate, candidates) {
    g_autofree char *real = files_resolve(candidate);
    if (real || discover_is_explicit())
      list_add_once(prefixes, real ? real : candidate);
  }
  return prefixes;
}

GPtrArray *discover_compilers(const char *list, const char *prefix) {
  g_autoptr(GPtrArray) paths = list_new();
  if (!strcmp(list, LIST_NVCC)) {
    files_glob(paths, prefix, "bin/nvcc");
    files_glob(paths, prefix, WHEELS "cu[0-9]*/bin/nvcc");
  } else if (!strcmp(list, LIST_NVDISASM)) {
    files_glob(paths, prefix, "bin/nvdisasm");
    files_glob(paths, prefix, WHEELS "cu[0-9]*/bin/nvdisasm");
  } else if (!strcmp(list, AXIS_DRIVER)) {
    files_glob(paths, prefix, "{compat,cuda-compat}/libcuda.so.[0-9]*.[0-9]*");
  } else {
    files_glob(paths, prefix, "{lib64,lib,targets/*/lib,lib/*-linux-gnu}/libnvrtc.so.[0-9]*");
    files_glob(paths, prefix, WHEELS "{cuda_nvrtc,cu[0-9]*}/lib/libnvrtc.so.[0-9]*");
  }
  GPtrArray *compilers = list_new();
  FOR_EACH (char, path, paths) {
    g_autofree char *real = files_resolve(path);
    // A link to ccache is not a toolkit.
    if (real && g_utf8_validate(real, -1, NULL) && !g_str_has_suffix(real, "ccache"))
      list_add_once(compilers, real);
  }
  return compilers;
}
