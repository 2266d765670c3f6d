// Toolkits from conda-forge, through the user's micromamba, mamba or conda.
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "catalog/releases.h"
#include "catalog/source.h"
#include "model/cell.h"
#include "model/version.h"

#include <string.h>

#ifdef __aarch64__
#define PLATFORM "_linux-aarch64"
#else
#define PLATFORM "_linux-64"
#endif

static GPtrArray *client(void) {
  // An activated shell knows conda as a function, and keeps the program's path in a variable.
  const char *const names[] = {"micromamba", g_getenv("MAMBA_EXE"), "mamba", "conda",
                               g_getenv("CONDA_EXE")};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    char *path = names[i] ? g_find_program_in_path(names[i]) : NULL;
    if (path) {
      GPtrArray *command = list_new();
      g_ptr_array_add(command, path);
      return command;
    }
  }
  return NULL;
}

GPtrArray *source_conda_arguments(const Supplier *supplier, const char *verb) {
  const char *channel = config_get(supplier->home->config, supplier->section, "channel");
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--override-channels");
  list_addf(args, "--channel=%s", channel ? channel : "conda-forge");
  return args;
}

json_t *source_conda_answer(const char *output) {
  const char *start = *output == '{' ? output : strstr(output, "\n{");
  return start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

static GPtrArray *package_versions(Supplier *supplier, const char *package, GError **error) {
  g_autoptr(GPtrArray) args = source_conda_arguments(supplier, "search --json");
  list_add(args, package);
  g_autofree char *output = supplier_run(supplier, args, error);
  if (!output)
    return NULL;
  g_autoptr(json_t) answer = source_conda_answer(output);
  const json_t *builds = json_object_get(answer, package); // conda's form
  if (!builds)
    builds = json_object_get(json_object_get(answer, "result"), "pkgs");
  if (!json_array_size(builds)) {
    error_set(error, "conda found no package %s; check the network and its channel settings",
              package);
    return NULL;
  }
  GPtrArray *versions = list_new();
  for (size_t i = 0; i < json_array_size(builds); i++)
    list_add_once(versions, json_get_text(json_array_get(builds, i), "version"));
  return versions;
}

static const char *package_of(const Supplier *supplier) {
  if (!strcmp(supplier->list, AXIS_DRIVER))
    return "cuda-compat-impl";
  if (!strcmp(supplier->list, LIST_NVDISASM))
    return "cuda-nvdisasm";
  return !strcmp(supplier->list, LIST_NVCC) ? "cuda-nvcc-impl" : "cuda-nvrtc";
}

static GPtrArray *offered(Supplier *supplier, GError **error) {
  const GPtrArray *versions = supplier_versions(supplier, package_of(supplier), error);
  GPtrArray *copy = versions ? list_new() : NULL;
  if (copy)
    list_extend(copy, versions);
  return copy;
}

static gboolean add_headers(Supplier *supplier, const char *version, GPtrArray *args,
                            GError **error) {
  const Release *release = releases_find(LIST_NVRTC, version);
  const gboolean crt_apart = version_compare_bound(version, "12.2") >= 0;
  const char *const wanted[][2] = {
      {"cuda-cudart-dev" PLATFORM, release ? release->runtime : NULL},
      {"cuda-cccl" PLATFORM, release ? release->cccl : NULL},
      {crt_apart ? "cuda-crt-dev" PLATFORM : "cuda-nvcc-dev" PLATFORM,
       release ? release->nvcc : NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
    const char *found = supplier_companion(supplier, wanted[i][0], wanted[i][1], version, error);
    if (!found)
      return FALSE;
    list_addf(args, "%s==%s", wanted[i][0], found);
  }
  return TRUE;
}

static gboolean install(Supplier *supplier, const char *version, const char *dir, GError **error) {
  g_autoptr(GPtrArray) args = source_conda_arguments(supplier, "create --yes");
  list_addf(args, "--prefix=%s", dir);
  list_addf(args, "%s==%s", package_of(supplier), version);
  if (!releases_cover(supplier->list)) {
    list_add(args, "--no-deps");
  } else if (!strcmp(supplier->list, LIST_NVRTC)) {
    list_add(args, "--no-deps");
    if (!supplier_bundles_headers(version) && !add_headers(supplier, version, args, error))
      return FALSE;
  } else {
    // The stub of libcuda, for repros that call the driver. A channel may lack it.
    const char *stub =
        supplier_companion(supplier, "cuda-driver-dev" PLATFORM, NULL, version, NULL);
    if (stub)
      list_addf(args, "cuda-driver-dev" PLATFORM "==%s", stub);
  }
  g_autofree char *output = supplier_run(supplier, args, error);
  return output && supplier_scrub(dir, error);
}

const Source source_conda = {.name = "conda",
                             .client = client,
                             .client_names = "micromamba, mamba or conda",
                             .package_versions = package_versions,
                             .offered = offered,
                             .install = install};
