#include "catalog/toolkit.h"

#include "base/checksummed_file.h"
#include "base/child.h"
#include "base/digest.h"
#include "base/scratch.h"
#include "catalog/compat_driver.h"
#include "catalog/discover.h"
#include "catalog/parts.h"
#include "catalog/releases.h"
#include "model/cell.h"

#include <glib/gstdio.h>

#ifdef __aarch64__
#define TARGET "targets/{sbsa,aarch64}-linux"
#else
#define TARGET "targets/x86_64-linux"
#endif

enum { ANSWER_SECONDS = 120, LARGEST_WRAPPER = 1 << 16 };

// One or two headers of each component that has any.
static const char *const identity_headers[] = {"cuda_runtime_api.h", "cuda_fp16.hpp",
                                               "crt/host_config.h",  "cub/version.cuh",
                                               "thrust/version.h",   "cuda/std/__cccl/version.h"};

// Runs the NULL-terminated command and gives group 1 of `pattern` in its output.
static char *ask(const char *const *command, const char *pattern, GError **error) {
  g_autoptr(GPtrArray) argv = list_new();
  for (const char *const *word = command; *word; word++)
    list_add(argv, *word);
  g_autoptr(GPtrArray) env = child_clean_env(g_get_tmp_dir());
  child_pass_env(env, "PATH");
  g_autoptr(ChildResult) result =
      child_run(&(ChildSpec){.argv = argv, .env = env, .seconds = ANSWER_SECONDS});
  char *answer = text_capture(pattern, result->output, 1);
  if (!answer) {
    g_autofree char *said = text_last_line(result->output);
    g_autofree char *how = child_describe(result);
    error_set(error, "it does not tell its version (%s)", *said ? said : how);
  }
  return answer;
}

// Looks for the headers in each of the places that `choices` lists, and takes the first.
static void find_headers(Install *install, const char *root, const char *choices) {
  g_autofree char *pattern = g_strdup_printf("{%s}/cuda_fp16.h", choices);
  g_autofree char *header = files_first(root, pattern);
  if (!header)
    return;
  g_autofree char *dir = g_path_get_dirname(header);
  files_glob_resolved(install->includes, dir, "{.,cccl}");
  if (g_str_has_suffix(dir, "/cuda_runtime/include")) // CUDA 12's wheels have a directory each
    files_glob_resolved(install->includes, dir, "../../{cuda_cccl,cuda_nvcc}/include");
}

static void set_build_id(Install *install, GPtrArray *parts) {
  for (size_t i = 0; i < G_N_ELEMENTS(identity_headers); i++) {
    g_autofree char *header = install_header(install, identity_headers[i]);
    list_add(parts, install_add_identity_file(install, header));
  }
  list_add(parts, install->version);
  install->build = digest_list(parts);
}

static int newest_gcc(const Install *install) {
  g_autofree char *path = install_header(install, "crt/host_config.h");
  g_autofree char *text = path ? files_read_text(path, NULL) : NULL;
  g_autofree char *limit = text ? text_capture("^#if __GNUC__ > (\\d+)", text, 1) : NULL;
  return limit ? (int)g_ascii_strtoll(limit, NULL, 10) : 0;
}

static gboolean is_wrapper(const char *nvcc) {
  GStatBuf info;
  return g_stat(nvcc, &info) == 0 && info.st_size < LARGEST_WRAPPER;
}

// Distributions put a script on the PATH; the real nvcc tells where it lives.
static char *nvcc_root(const char *nvcc) {
  g_autofree char *here =
      is_wrapper(nvcc)
          ? ask((const char *[]){nvcc, "--dryrun", "-E", "x.cu", NULL}, "^#\\$ _HERE_=(/.*)", NULL)
          : NULL;
  g_autofree char *bin = here ? files_resolve(here) : NULL;
  return bin ? g_path_get_dirname(bin) : g_canonicalize_filename("../..", nvcc);
}

static char *version_of(const char *tool, GError **error) {
  return ask((const char *[]){tool, "--version", NULL}, "\\bV(\\d+\\.\\d+\\.\\d+)", error);
}

static Install *identify_nvdisasm(const char *nvdisasm, GError **error) {
  char *version = version_of(nvdisasm, error);
  if (!version)
    return NULL;
  g_autofree char *prefix = g_canonicalize_filename("../..", nvdisasm);
  Install *install = install_new(prefix);
  install->version = version;
  install->build = g_strdup(version);
  install->compiler = g_strdup(nvdisasm);
  return install;
}

static Install *identify_nvcc(const char *nvcc, GError **error) {
  g_autofree char *version = version_of(nvcc, error);
  if (!version)
    return NULL;
  g_autofree char *root = nvcc_root(nvcc);
  g_autofree char *outer = g_canonicalize_filename("../..", nvcc);
  g_autoptr(Install) install = install_new(root);
  install->version = g_steal_pointer(&version);
  install->compiler = g_strdup(nvcc);
  const char *const roots[] = {root, outer};
  for (size_t i = 0; i < G_N_ELEMENTS(roots) && !install->includes->len; i++) {
    find_headers(install, roots[i], TARGET "/include,include");
    g_autofree char *runtime = files_first(
        roots[i], "{" TARGET "/lib,lib64,lib,lib/*-linux-gnu}/libcudart{_static.a,.so*}");
    if (runtime && !install->libraries->len)
      g_ptr_array_add(install->libraries, g_path_get_dirname(runtime));
  }
  install->newest_gcc = newest_gcc(install);
  install->ptxas = files_first(root, "bin/ptxas");
  if (!install->ptxas)
    install->ptxas = files_first(outer, "bin/ptxas");
  g_autofree char *real = files_first(root, "bin/nvcc");
  g_autofree char *cicc = files_first(root, "nvvm/bin/cicc bin/cicc");
  g_autofree char *front_end = files_first(root, "bin/cudafe++");
  // A script that hides the real nvcc hides its parts too.
  if ((!install->ptxas || !cicc) && !(real && is_wrapper(real)))
    return error_null(error, "it has no %s", cicc ? "bin/ptxas" : "nvvm/bin/cicc");
  g_autoptr(GPtrArray) parts = list_new();
  const char *const tools[] = {real, cicc, install->ptxas, front_end};
  for (size_t i = 0; i < G_N_ELEMENTS(tools); i++)
    list_add(parts, install_add_identity_file(install, tools[i]));
  set_build_id(install, parts);
  if (!install->ptxas)
    install->ptxas = g_build_filename(root, "bin", "ptxas", NULL);
  return g_steal_pointer(&install);
}

// The note holds only while the headers beside it are as they were unpacked.
static char *key_of_note(const char *dir) {
  g_autofree char *headers = g_build_filename(dir, "include", NULL);
  g_autoptr(GPtrArray) names = files_walk(headers);
  g_autoptr(GPtrArray) stamps = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(headers, name, NULL);
    g_ptr_array_add(stamps, files_stamp(path));
  }
  return digest_list(stamps);
}

static char *noted_version(const char *dir) {
  g_autofree char *path = g_build_filename(dir, "version", NULL);
  g_autofree char *key = key_of_note(dir);
  return checksummed_file_read(path, key);
}

// Gives the library's version. Keeps it in `dir`, with any headers bundled in it (from 13.3).
static char *examine_nvrtc(const Home *home, const char *library, const char *dir, GError **error) {
  g_autoptr(Scratch) scratch = scratch_new(home->temp, error);
  g_autofree char *staging = scratch ? scratch_subdir(scratch->path, error) : NULL;
  g_autofree char *parent = g_path_get_dirname(dir);
  if (!staging || !files_make_dir(parent, error))
    return NULL;
  g_autofree char *headers = g_build_filename(staging, "include", NULL);
  g_autofree char *note = g_build_filename(staging, "version", NULL);
  g_autofree char *version =
      ask((const char *[]){child_worker(), "nvrtc-identify", library, headers, NULL},
          "^V([\\d.]+)$", error);
  g_autofree char *key = key_of_note(staging);
  if (!version || !checksummed_file_write(note, key, version, error))
    return NULL;
  // The rename fails harmlessly if another process got there first.
  g_autofree char *theirs = noted_version(dir);
  if (!theirs)
    files_remove(dir);
  g_rename(staging, dir);
  return g_steal_pointer(&version);
}

static Install *identify_nvrtc(const Home *home, const char *library, GError **error) {
  g_autofree char *lib_dir = g_path_get_dirname(library);
  g_autoptr(GPtrArray) files = list_new();
  files_glob(files, lib_dir, "libnvrtc-builtins.so.[0-9]*");
  list_add(files, library);
  g_autofree char *prefix =
      text_capture("^(.+?)(/targets/[^/]+)?/lib(64)?(/[^/]+-linux-gnu)?$", lib_dir, 1);
  g_autoptr(Install) install = install_new(prefix ? prefix : lib_dir);
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (char, file, files)
    list_add(parts, install_add_identity_file(install, file));
  g_autofree char *key = digest_list(parts);
  g_autofree char *dir = g_build_filename(home->cache, "nvrtc", key, NULL);
  g_autofree char *version = noted_version(dir);
  if (!version)
    version = examine_nvrtc(home, library, dir, error);
  if (!version)
    return NULL;
  install->version = g_steal_pointer(&version);
  install->compiler = g_strdup(library);
  list_add(install->libraries, lib_dir);
  find_headers(install, install->prefix, TARGET "/include,include,../cuda_runtime/include");
  if (!install->includes->len)
    find_headers(install, dir, "include");
  set_build_id(install, parts);
  return g_steal_pointer(&install);
}

Install *toolkit_identify(const Home *home, const char *list, const char *file, GError **error) {
  if (!strcmp(list, AXIS_DRIVER))
    return compat_driver_identify(home, file, error);
  if (!strcmp(list, LIST_NVDISASM))
    return identify_nvdisasm(file, error);
  return !strcmp(list, LIST_NVCC) ? identify_nvcc(file, error) : identify_nvrtc(home, file, error);
}

gboolean toolkit_verify(const Axis *axis, const char *version, const char *dir, GError **error) {
  if (axis_part(axis->home, axis->name))
    return parts_verify(axis, version, dir, error);
  g_autoptr(GPtrArray) compilers = discover_compilers(axis->name, dir);
  if (!compilers->len)
    return error_set(error, "the packages hold no %s", axis->name);
  g_autoptr(Install) install = toolkit_identify(axis->home, axis->name, compilers->pdata[0], error);
  if (!install)
    return FALSE;
  if (strcmp(install->version, version) != 0)
    return error_set(error, "the packages hold %s %s instead", axis->name, install->version);
  return install->includes->len || !releases_cover(axis->name) ||
         error_set(error, "the packages hold no headers");
}
