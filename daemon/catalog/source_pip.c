// Toolkits from NVIDIA's wheels, through the user's pip. Only from CUDA 13 does a wheel hold nvcc.
#include "base/progress.h"
#include "base/scratch.h"
#include "catalog/axis.h"
#include "catalog/releases.h"
#include "catalog/source_client.h"
#include "catalog/toolkit.h"
#include "model/version.h"

#define RELEASE_WHEEL "cuda-toolkit" // it holds no files; its extras pin a release's components

enum { FIRST_UNSUFFIXED = 13 }; // before it, package names end in -cu11 or -cu12

static GPtrArray *find_command(void) {
  static const char *const commands[] = {"pip3", "pip", "python3 -m pip"};
  for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
    g_autoptr(GPtrArray) command = list_split(commands[i], " ");
    g_autofree char *path = g_find_program_in_path(command->pdata[0]);
    if (path)
      return g_steal_pointer(&command);
  }
  return NULL;
}

GPtrArray *source_pip_arguments(const SourceClient *client, const char *verb) {
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--disable-pip-version-check");
  list_add(args, "--no-input");
  g_autoptr(GPtrArray) indexes =
      list_split(config_get(client->home->config, client->section, "index"), " \t");
  for (guint i = 0; i < indexes->len; i++)
    list_addf(args, "--%sindex-url=%s", i ? "extra-" : "", (char *)indexes->pdata[i]);
  return args;
}

GPtrArray *source_pip_listed(const char *package, const char *output, GError **error) {
  g_autofree char *listed = text_capture("^Available versions: (.*)", output, 1);
  return listed ? list_split(listed, ", ")
                : error_null(error, "pip lists no versions of %s", package);
}

static GPtrArray *package_versions(SourceClient *client, const char *package, GError **error) {
  g_autoptr(GPtrArray) args = source_pip_arguments(client, "index versions --only-binary=:all:");
  list_add(args, package);
  g_autofree char *output = source_client_run(client, args, error);
  return output ? source_pip_listed(package, output, error) : NULL;
}

// The names that the list's own wheel has had, the newest first.
static GPtrArray *wheels_of(const SourceClient *client) {
  GPtrArray *wheels = list_new();
  const Component *library = component_of_list(client->list);
  // cuDNN and NCCL keep the suffix, since one version of them serves several of CUDA.
  list_addf(wheels, "%s%s", client->packages->wheel, library && !library->links ? "-cu13" : "");
  if (library ||
      !strcmp(client->list, LIST_NVRTC)) { // the older wheels of nvcc hold only ptxas and headers
    list_addf(wheels, "%s-cu12", client->packages->wheel);
    list_addf(wheels, "%s-cu11", client->packages->wheel);
  }
  return wheels;
}

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  SourceClient *client = axis->client;
  g_autoptr(GPtrArray) packages = wheels_of(client);
  g_autoptr(GPtrArray) available = list_new();
  g_autoptr(GError) failure = NULL;
  FOR_EACH (char, package, packages) {
    // A mirror may carry only some of the packages.
    const GPtrArray *versions = source_client_versions(client, package, failure ? NULL : &failure);
    for (guint i = 0; versions && i < versions->len; i++) {
      g_autofree char *version = text_capture("^[1-9]\\d*(\\.\\d+){2,3}", versions->pdata[i], 0);
      if (version)
        list_add_once(available, version);
    }
  }
  list_sort(available, version_compare);
  if (failure && !available->len)
    return error_null(error, "%s", failure->message);
  return g_steal_pointer(&available);
}

static char *compiler_in(SourceClient *client, const char *label, GError **error) {
  const char *listed = source_client_exactly(client, RELEASE_WHEEL, label, NULL);
  g_autoptr(Scratch) scratch = listed ? scratch_new(client->home->temp, error) : NULL;
  if (!scratch)
    return NULL;
  g_autoptr(GPtrArray) args = source_pip_arguments(client, SOURCE_PIP_INSTALL " --no-deps");
  list_addf(args, "--target=%s/wheel", scratch->path);
  list_addf(args, RELEASE_WHEEL "==%s", listed);
  g_autofree char *output = source_client_run(client, args, error);
  g_autofree char *path = output ? files_first(scratch->path, "wheel/*.dist-info/METADATA") : NULL;
  g_autofree char *metadata = path ? files_read_text(path, error) : NULL;
  if (!metadata)
    return NULL;
  g_autofree char *pin = g_strdup_printf(
      "^Requires-Dist: %s(?:-cu\\d+)?[ (]*==(\\d+(?:\\.\\d+){2,3})", client->packages->wheel);
  return text_capture(g_intern_string(pin), metadata, 1);
}

static gboolean is_unsuffixed(const char *compiler) {
  return g_ascii_strtoll(compiler, NULL, 10) >= FIRST_UNSUFFIXED;
}

static char *wheel_name(const char *component, const char *compiler) {
  const char *stem = component_packages(component)->wheel;
  const int major = (int)g_ascii_strtoll(compiler, NULL, 10);
  return is_unsuffixed(compiler) ? g_strdup(stem) : g_strdup_printf("%s-cu%d", stem, major);
}

static gboolean add_package(SourceClient *client, GPtrArray *args, const char *component,
                            const char *wanted, const char *compiler, GError **error) {
  g_autofree char *package = wheel_name(component, compiler);
  return source_client_pin_nearest(client, args, package, wanted, compiler, error);
}

// Before 12.6, CCCL's wheels leave out every header without an extension. NVIDIA fixed one wheel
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

static gboolean add_headers(SourceClient *client, GPtrArray *args, const Release *release,
                            const char *version, GError **error) {
  const char *crt = is_unsuffixed(version) ? "crt" : LIST_NVCC;
  // CUDA 11.7 has no CCCL wheel, and is still worth having.
  const gboolean cccl_optional = version_within(version, "11");
  return add_package(client, args, "cudart", release->runtime, version, error) &&
         add_package(client, args, crt, release->nvcc, version, error) &&
         (add_package(client, args, "cccl", cccl_for(release, version), version,
                      cccl_optional ? NULL : error) ||
          cccl_optional);
}

// No other version will do for a part of the compiler itself.
static gboolean add_compiler(SourceClient *client, GPtrArray *args, const char *version,
                             GError **error) {
  list_add(args, "--no-deps"); // the compiler's wheel asks for the newest of each component
  g_autofree char *own = wheel_name(client->list, version);
  g_autofree char *nvvm = source_client_is_nvcc(client) ? wheel_name("nvvm", version) : NULL;
  return source_client_pin(client, args, own, version, error) &&
         (!nvvm || source_client_pin(client, args, nvvm, version, error));
}

// pip follows the extras itself, so a component that the release has split off comes along too.
static const char *extras_for(const SourceClient *client, const char *version) {
  if (source_client_is_nvcc(client))
    return "nvcc,nvvm,crt,cudart,cccl";
  return is_unsuffixed(version) ? "nvrtc,crt,cudart,cccl" : "nvrtc,nvcc,cudart,cccl";
}

static gboolean add_new_release(SourceClient *client, GPtrArray *args, const char *version,
                                GError **error) {
  const char *label = NULL;
  if (!source_client_find_release(client, version, &label, error))
    return FALSE;
  if (label) {
    list_addf(args, RELEASE_WHEEL "[%s]==%s", extras_for(client, version), label);
    return TRUE;
  }
  if (!source_client_is_nvcc(client) && source_client_bundles_headers(version))
    return add_compiler(client, args, version, error);
  return source_client_refuse_unknown_release(client, version, error);
}

static gboolean add_library(SourceClient *client, GPtrArray *args, const char *version,
                            GError **error) {
  list_add(args, "--no-deps");
  g_autoptr(GPtrArray) wheels = wheels_of(client);
  FOR_EACH (char, wheel, wheels)
    if (source_client_pin(client, args, wheel, version, NULL))
      return TRUE;
  return error_set(error, "pip has no wheel of %s %s", client->list, version);
}

static gboolean add_wheels(SourceClient *client, GPtrArray *args, const char *version,
                           GError **error) {
  if (component_of_list(client->list))
    return add_library(client, args, version, error);
  if (!releases_cover(client->list))
    return add_compiler(client, args, version, error);
  const Release *release = releases_find(client->list, version);
  if (!release)
    return add_new_release(client, args, version, error);
  return add_compiler(client, args, version, error) &&
         add_headers(client, args, release, version, error);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  SourceClient *client = axis->client;
  g_autoptr(GPtrArray) args = source_pip_arguments(client, SOURCE_PIP_INSTALL);
  list_addf(args, "--target=%s", dir);
  if (!add_wheels(client, args, version, error))
    return FALSE;
  g_autofree char *output = source_client_run(client, args, error);
  return output != NULL;
}

const PackageManager pip_manager = {"pip or python3", find_command, package_versions,
                                    RELEASE_WHEEL};

const Source source_pip = {.name = "pip",
                           .serves = SERVES_TOOLKITS,
                           .manager = &pip_manager,
                           .list = list,
                           .install = install,
                           .verify = toolkit_verify,
                           .labels = source_client_labels,
                           .compiler_in = compiler_in};
