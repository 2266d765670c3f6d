// Toolkits from NVIDIA's wheels, through the user's pip. Only from CUDA 13 does a wheel hold nvcc.
#include "base/error.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/text.h"
#include "catalog/releases.h"
#include "catalog/source.h"
#include "model/cell.h"
#include "model/version.h"

#include <string.h>

#define NVDISASM_WHEEL "nvidia-cuda-nvdisasm"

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

GPtrArray *source_pip_arguments(const Supplier *supplier, const char *verb) {
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--disable-pip-version-check");
  list_add(args, "--no-input");
  g_autoptr(GPtrArray) indexes =
      list_split(config_get(supplier->home->config, supplier->section, "index"), " \t");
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

static GPtrArray *package_versions(Supplier *supplier, const char *package, GError **error) {
  g_autoptr(GPtrArray) args = source_pip_arguments(supplier, "index versions --only-binary=:all:");
  list_add(args, package);
  g_autofree char *output = supplier_run(supplier, args, error);
  return output ? source_pip_listed(package, output, error) : NULL;
}

static GPtrArray *offered(Supplier *supplier, GError **error) {
  const gboolean nvcc = !strcmp(supplier->list, LIST_NVCC);
  g_autoptr(GPtrArray) packages =
      list_split(nvcc ? "nvidia-cuda-nvcc"
                 : !releases_cover(supplier->list)
                     ? NVDISASM_WHEEL
                     : "nvidia-cuda-nvrtc nvidia-cuda-nvrtc-cu12 nvidia-cuda-nvrtc-cu11",
                 " ");
  g_autoptr(GPtrArray) all = list_new();
  g_autoptr(GError) failure = NULL;
  FOR_EACH (char, package, packages) {
    // A mirror may carry only some of the packages.
    const GPtrArray *versions = supplier_versions(supplier, package, failure ? NULL : &failure);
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

static gboolean add_package(Supplier *supplier, GPtrArray *args, const char *stem,
                            const char *wanted, const char *compiler, GError **error) {
  const int major = (int)g_ascii_strtoll(compiler, NULL, 10);
  g_autofree char *package =
      major >= FIRST_UNSUFFIXED ? g_strdup(stem) : g_strdup_printf("%s-cu%d", stem, major);
  const char *found = supplier_companion(supplier, package, wanted, compiler, error);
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
  return release ? release->cccl : NULL;
}

static gboolean add_headers(Supplier *supplier, GPtrArray *args, const char *version,
                            GError **error) {
  const Release *release = releases_find(supplier->list, version);
  const gboolean crt_apart = g_ascii_strtoll(version, NULL, 10) >= FIRST_UNSUFFIXED;
  const char *nvcc = !strcmp(supplier->list, LIST_NVCC) || !release ? version : release->nvcc;
  // CUDA 11.7 has no CCCL wheel, and is still worth having.
  const gboolean cccl_optional = version_within(version, "11");
  return add_package(supplier, args, "nvidia-cuda-runtime", release ? release->runtime : NULL,
                     version, error) &&
         add_package(supplier, args, crt_apart ? "nvidia-cuda-crt" : "nvidia-cuda-nvcc", nvcc,
                     version, error) &&
         (add_package(supplier, args, "nvidia-cuda-cccl", cccl_for(release, version), version,
                      cccl_optional ? NULL : error) ||
          cccl_optional);
}

static gboolean install(Supplier *supplier, const char *version, const char *dir, GError **error) {
  g_autoptr(GPtrArray) args = source_pip_arguments(
      supplier, "install --quiet --no-deps --no-compile --no-user --only-binary=:all:");
  list_addf(args, "--target=%s", dir);
  const gboolean listed =
      !releases_cover(supplier->list)
          ? add_package(supplier, args, NVDISASM_WHEEL, version, version, error)
      : !strcmp(supplier->list, LIST_NVCC)
          ? add_package(supplier, args, "nvidia-cuda-nvcc", version, version, error) &&
                add_package(supplier, args, "nvidia-nvvm", version, version, error) &&
                add_headers(supplier, args, version, error)
          : add_package(supplier, args, "nvidia-cuda-nvrtc", version, version, error) &&
                add_headers(supplier, args, version, error);
  g_autofree char *output = listed ? supplier_run(supplier, args, error) : NULL;
  return output != NULL;
}

const Source source_pip = {.name = "pip",
                           .client = client,
                           .client_names = "pip or python3",
                           .package_versions = package_versions,
                           .offered = offered,
                           .install = install};
