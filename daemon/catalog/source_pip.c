// Toolkits from NVIDIA's wheels, through the user's pip. Only from CUDA 13 does a wheel hold nvcc.
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/text.h"
#include "catalog/releases.h"
#include "catalog/source.h"
#include "model/cell.h"
#include "model/version.h"

#include <string.h>

#define NVDISASM_WHEEL "nvidia-cuda-nvdisasm"
#define RELEASE_WHEEL "cuda-toolkit" // it holds no files; its extras pin a release's components

enum { FIRST_UNSUFFIXED = 13 }; // before it, package names end in -cu11 or -cu12

static GPtrArray *client(void) {
  static const char *const commands[] = {"pip3", "pip", "python3 -m pip"};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autoptr(GPtrArray) command = list_split(commands[i], " ");
    g_autofree char *path = g_find_program_in_path(command->pdata[0]);
    if (path)
      return g_steal_pointer(&command);
  }
  return NULL;
}

GPtrArray *source_pip_arguments(const SourceClient *source_client, const char *verb) {
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--disable-pip-version-check");
  list_add(args, "--no-input");
  g_autoptr(GPtrArray) indexes =
      list_split(config_get(source_client->home->config, source_client->section, "index"), " \t");
  for (guint i = 0; i < indexes->len; i++)
    list_addf(args, "--%sindex-url=%s", i ? "extra-" : "", (char *)indexes->pdata[i]);
  return args;
}

GPtrArray *source_pip_listed(const char *package, const char *output, GError **error) {
  g_autofree char *listed = text_capture("^Available versions: (.*)", output, 1);
  if (!listed)
    error_set(error, "pip lists no versions of %s", package);
  return listed ? list_split(listed, ", ") : NULL;
}

static GPtrArray *package_versions(SourceClient *source_client, const char *package,
                                   GError **error) {
  g_autoptr(GPtrArray) args =
      source_pip_arguments(source_client, "index versions --only-binary=:all:");
  list_add(args, package);
  g_autofree char *output = source_client_run(source_client, args, error);
  return output ? source_pip_listed(package, output, error) : NULL;
}

static const char *packages_of(const SourceClient *source_client) {
  if (!releases_cover(source_client->list))
    return NVDISASM_WHEEL;
  return source_client_is_nvcc(source_client)
             ? "nvidia-cuda-nvcc"
             : "nvidia-cuda-nvrtc nvidia-cuda-nvrtc-cu12 nvidia-cuda-nvrtc-cu11";
}

static GPtrArray *offered(SourceClient *source_client, GError **error) {
  g_autoptr(GPtrArray) packages = list_split(packages_of(source_client), " ");
  g_autoptr(GPtrArray) all = list_new();
  g_autoptr(GError) failure = NULL;
  FOR_EACH (char, package, packages) {
    // A mirror may carry only some of the packages.
    const GPtrArray *versions =
        source_client_versions(source_client, package, failure ? NULL : &failure);
    for (guint i = 0; versions && i < versions->len; i++) {
      g_autofree char *version = text_capture("^\\d\\d\\.\\d+\\.\\d+", versions->pdata[i], 0);
      if (version)
        list_add_once(all, version);
    }
  }
  if (failure && !all->len) {
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
  }
  list_sort(all, version_compare);
  return g_steal_pointer(&all);
}

static char *compiler_in(SourceClient *source_client, const char *label, GError **error) {
  const char *listed = source_client_exactly(source_client, RELEASE_WHEEL, label, NULL);
  g_autoptr(Scratch) scratch = listed ? scratch_new(source_client->home->temp, error) : NULL;
  if (!scratch)
    return NULL;
  g_autoptr(GPtrArray) args = source_pip_arguments(source_client, SOURCE_PIP_INSTALL " --no-deps");
  list_addf(args, "--target=%s/wheel", scratch->path);
  list_addf(args, RELEASE_WHEEL "==%s", listed);
  g_autofree char *output = source_client_run(source_client, args, error);
  g_autofree char *path = output ? files_first(scratch->path, "wheel/*.dist-info/METADATA") : NULL;
  g_autofree char *metadata = path ? text_read(path, error) : NULL;
  if (!metadata)
    return NULL;
#define PIN_OF(stem) "^Requires-Dist: " stem "(?:-cu\\d+)?[ (]*==(\\d+\\.\\d+\\.\\d+)"
  return text_capture(source_client_is_nvcc(source_client) ? PIN_OF("nvidia-cuda-nvcc")
                                                           : PIN_OF("nvidia-cuda-nvrtc"),
                      metadata, 1);
#undef PIN_OF
}

static gboolean is_unsuffixed(const char *compiler) {
  return g_ascii_strtoll(compiler, NULL, 10) >= FIRST_UNSUFFIXED;
}

static char *wheel_name(const char *stem, const char *compiler) {
  const int major = (int)g_ascii_strtoll(compiler, NULL, 10);
  return is_unsuffixed(compiler) ? g_strdup(stem) : g_strdup_printf("%s-cu%d", stem, major);
}

// A part of the compiler itself, for which no other version will do.
static gboolean add_exactly(SourceClient *source_client, GPtrArray *args, const char *stem,
                            const char *version, GError **error) {
  g_autofree char *package = wheel_name(stem, version);
  const char *found = source_client_exactly(source_client, package, version, error);
  if (found)
    list_addf(args, "%s==%s", package, found);
  return found != NULL;
}

static gboolean add_package(SourceClient *source_client, GPtrArray *args, const char *stem,
                            const char *wanted, const char *compiler, GError **error) {
  g_autofree char *package = wheel_name(stem, compiler);
  const char *found = source_client_companion(source_client, package, wanted, compiler, error);
  if (found)
    list_addf(args, "%s==%s", package, found);
  return found != NULL;
}

// Before 12.6, CCCL's wheels leave out every header without an extension. NVIDIA mended one wheel
// each of 11.8, 12.3, 12.4 and 12.5. Another minor version's headers would bring that version's
// bugs.
static const char *cccl_for(const Release *release, const char *version) {
  if (version_within(version, "12.3"))
    return "12.3.101";
  if (version_within(version, "12.4"))
    return "12.4.127";
  if (version_compare_bound(version, "12.2") <= 0 && !version_within(version, "11.8"))
    progress_say("cubisect: no wheel has cuda/std for %s, so probes that include it are skipped "
                 "there; --from conda or nvidia has it",
                 version);
  return release->cccl;
}

static gboolean add_headers(SourceClient *source_client, GPtrArray *args, const Release *release,
                            const char *version, GError **error) {
  const char *crt = is_unsuffixed(version) ? "nvidia-cuda-crt" : "nvidia-cuda-nvcc";
  // CUDA 11.7 has no CCCL wheel, and is still worth having.
  const gboolean cccl_optional = version_within(version, "11");
  return add_package(source_client, args, "nvidia-cuda-runtime", release->runtime, version,
                     error) &&
         add_package(source_client, args, crt, release->nvcc, version, error) &&
         (add_package(source_client, args, "nvidia-cuda-cccl", cccl_for(release, version), version,
                      cccl_optional ? NULL : error) ||
          cccl_optional);
}

static gboolean add_compiler(SourceClient *source_client, GPtrArray *args, const char *version,
                             GError **error) {
  list_add(args, "--no-deps"); // the compiler's wheel asks for the newest of each component
  if (!releases_cover(source_client->list))
    return add_exactly(source_client, args, NVDISASM_WHEEL, version, error);
  if (!source_client_is_nvcc(source_client))
    return add_exactly(source_client, args, "nvidia-cuda-nvrtc", version, error);
  return add_exactly(source_client, args, "nvidia-cuda-nvcc", version, error) &&
         add_exactly(source_client, args, "nvidia-nvvm", version, error);
}

// pip follows the extras itself, so a component that the release has split off comes along too.
static const char *extras_for(const SourceClient *source_client, const char *version) {
  if (source_client_is_nvcc(source_client))
    return "nvcc,nvvm,crt,cudart,cccl";
  return is_unsuffixed(version) ? "nvrtc,crt,cudart,cccl" : "nvrtc,nvcc,cudart,cccl";
}

static gboolean add_new_release(SourceClient *source_client, GPtrArray *args, const char *version,
                                GError **error) {
  const char *label = NULL;
  if (!source_client_find_release(source_client, version, &label, error))
    return FALSE;
  if (label) {
    list_addf(args, RELEASE_WHEEL "[%s]==%s", extras_for(source_client, version), label);
    return TRUE;
  }
  if (!source_client_is_nvcc(source_client) && source_client_bundles_headers(version))
    return add_compiler(source_client, args, version, error);
  return source_client_refuse_unknown_release(source_client, version, error);
}

static gboolean add_wheels(SourceClient *source_client, GPtrArray *args, const char *version,
                           GError **error) {
  if (!releases_cover(source_client->list))
    return add_compiler(source_client, args, version, error);
  const Release *release = releases_find(source_client->list, version);
  if (!release)
    return add_new_release(source_client, args, version, error);
  return add_compiler(source_client, args, version, error) &&
         add_headers(source_client, args, release, version, error);
}

static gboolean install(SourceClient *source_client, const char *version, const char *dir,
                        GError **error) {
  g_autoptr(GPtrArray) args = source_pip_arguments(source_client, SOURCE_PIP_INSTALL);
  list_addf(args, "--target=%s", dir);
  if (!add_wheels(source_client, args, version, error))
    return FALSE;
  g_autofree char *output = source_client_run(source_client, args, error);
  return output != NULL;
}

const Source source_pip = {.name = "pip",
                           .client = client,
                           .client_names = "pip or python3",
                           .package_versions = package_versions,
                           .release_package = RELEASE_WHEEL,
                           .compiler_in = compiler_in,
                           .offered = offered,
                           .install = install};
