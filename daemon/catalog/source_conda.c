// Toolkits from conda-forge, through the user's micromamba, mamba or conda.
#include "base/parallel.h"
#include "base/progress.h"
#include "catalog/axis.h"
#include "catalog/releases.h"
#include "catalog/source_client.h"
#include "catalog/toolkit.h"
#include "model/cell.h"
#include "model/version.h"

// The metapackages whose versions are releases, and whose dependencies pin the components.
#define LIBRARIES_PACKAGE "cuda-libraries-dev"
#define COMPILER_PACKAGE "cuda-compiler"
#define NVCC_PIN "cuda-nvcc" // how the latter names nvcc's version

static GPtrArray *find_command(void) {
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

GPtrArray *source_conda_arguments(const SourceClient *client, const char *verb) {
  const char *channel = config_get(client->home->config, client->section, "channel");
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--override-channels");
  list_addf(args, "--channel=%s", channel ? channel : "conda-forge");
  return args;
}

json_t *source_conda_answer(const char *output) {
  const char *start = *output == '{' ? output : strstr(output, "\n{");
  return start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

static GPtrArray *package_versions(SourceClient *client, const char *package, GError **error) {
  g_autoptr(GPtrArray) args = source_conda_arguments(client, "search --json");
  list_add(args, package);
  g_autofree char *output = source_client_run(client, args, error);
  if (!output)
    return NULL;
  g_autoptr(json_t) answer = source_conda_answer(output);
  const json_t *builds = json_object_get(answer, package); // conda's form
  if (!builds)
    builds = json_object_get(json_object_get(answer, "result"), "pkgs");
  if (!json_array_size(builds))
    return error_null(
        error, "conda found no package %s; check the network and its channel settings", package);
  GPtrArray *versions = list_new();
  json_t *depends = json_object();
  for (size_t i = 0; i < json_array_size(builds); i++) {
    const json_t *build = json_array_get(builds, i);
    list_add_once(versions, json_get_text(build, "version"));
    json_object_set(depends, json_get_text(build, "version"), json_object_get(build, "depends"));
  }
  json_object_set_new(client->depends, package, depends); // the caller holds the lock
  return versions;
}

static const char *dev_package(const char *component) {
  return component_packages(component)->conda_dev;
}

// The package that holds a component's headers for this machine. The text is never freed.
static const char *headers_package(const char *component) {
  g_autofree char *name = g_strconcat(dev_package(component), CONDA_PLATFORM, NULL);
  return g_intern_string(name);
}

// The version, never freed, at which release `label` of a metapackage pins `component`; or NULL.
static const char *pinned(SourceClient *client, const char *metapackage, const char *label,
                          const char *component) {
  static const char pin[] = "\\A([\\w-]+?)(?:" CONDA_PLATFORM ")?[ =]+(\\d+(?:\\.\\d+)+)";
  if (!source_client_versions(client, metapackage, NULL))
    return NULL;
  HOLD(&client->lock);
  g_autoptr(GPtrArray) depends =
      json_get_list(json_object_get(client->depends, metapackage), label);
  FOR_EACH (char, dependency, depends) {
    g_autofree char *name = text_capture(pin, dependency, 1);
    g_autofree char *version = g_strcmp0(name, component) ? NULL : text_capture(pin, dependency, 2);
    if (version)
      return g_intern_string(version);
  }
  return NULL;
}

static char *compiler_in(SourceClient *client, const char *label, G_GNUC_UNUSED GError **error) {
  if (source_client_is_nvcc(client))
    return g_strdup(pinned(client, COMPILER_PACKAGE, label, NVCC_PIN));
  return g_strdup(pinned(client, LIBRARIES_PACKAGE, label, client->packages->conda_dev));
}

// Finds the versions of the components that go with a compiler. One that is not known stays NULL.
static gboolean find_release(SourceClient *client, const char *version, Release *found,
                             GError **error) {
  const Release *known = releases_find(client->list, version);
  *found = known ? *known : (Release){0};
  if (!known && !source_client_find_release(client, version, &found->label, error))
    return FALSE;
  if (!known && found->label) {
    found->runtime = pinned(client, LIBRARIES_PACKAGE, found->label, dev_package("cudart"));
    found->cccl = pinned(client, LIBRARIES_PACKAGE, found->label, dev_package("cccl"));
    found->nvcc = pinned(client, COMPILER_PACKAGE, found->label, NVCC_PIN);
  }
  return TRUE;
}

static gboolean is_toolkit_library(const Axis *axis) {
  const Component *library = component_of_list(axis->name);
  return library && library->links;
}

// A channel may have a library's version without its headers, which is of no use.
static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  const Packages *packages = axis->client->packages;
  const GPtrArray *versions = source_client_versions(
      axis->client, is_toolkit_library(axis) ? packages->conda_dev : packages->conda, error);
  return versions ? list_copy(versions) : NULL;
}

// The nearest version may stand in only for a known release. The packages of a new one may still be
// on their way, and it would be stored with its predecessor's for good.
static gboolean add_component(SourceClient *client, GPtrArray *args, const char *package,
                              const char *wanted, const char *compiler, GError **error) {
  if (!wanted)
    return source_client_refuse_unknown_release(client, compiler, error);
  if (!releases_find(client->list, compiler))
    return source_client_pin(client, args, package, wanted, error);
  return source_client_pin_nearest(client, args, package, wanted, compiler, error);
}

static gboolean add_headers(SourceClient *client, const char *version, GPtrArray *args,
                            GError **error) {
  const gboolean crt_apart = version_compare_bound(version, "12.2") >= 0;
  const char *crt = headers_package(crt_apart ? "crt" : LIST_NVCC);
  Release own;
  return find_release(client, version, &own, error) &&
         add_component(client, args, headers_package("cudart"), own.runtime, version, error) &&
         add_component(client, args, headers_package("cccl"), own.cccl, version, error) &&
         add_component(client, args, crt, own.nvcc, version, error);
}

static void warn_unpinned(const char *component, const char *compiler) {
  progress_say(
      "cubisect: conda has no %s that is known to belong to nvcc %s, so it gets the newest "
      "that its dependencies allow",
      component, compiler);
}

// The runtime is a package of headers and another that wraps it, and a mirror may have only one.
static gboolean pin_runtime(SourceClient *client, GPtrArray *args, const char *wanted,
                            GError **error) {
  if (!source_client_exactly(client, headers_package("cudart"), wanted, error))
    return FALSE;
  return source_client_pin(client, args, dev_package("cudart"), wanted, error);
}

// The stub of libcuda, for repros that call the driver. A channel may lack it.
static void add_driver_stub(SourceClient *client, GPtrArray *args, const char *runtime,
                            const char *compiler) {
  const char *package = headers_package(AXIS_DRIVER);
  g_autofree char *minor = releases_minor(compiler);
  if (!runtime || !source_client_pin(client, args, package, runtime, NULL))
    source_client_pin(client, args, package, minor, NULL);
}

// Unpinned, nvcc would get the newest runtime and CCCL of its minor version.
static gboolean add_nvcc_components(SourceClient *client, const char *version, GPtrArray *args,
                                    GError **error) {
  Release own;
  if (!find_release(client, version, &own, error))
    return FALSE;
  add_driver_stub(client, args, own.runtime, version);
  if (own.runtime && own.cccl && !releases_find(LIST_NVCC, version))
    return pin_runtime(client, args, own.runtime, error) &&
           source_client_pin(client, args, headers_package("cccl"), own.cccl, error);
  if (!own.runtime || !pin_runtime(client, args, own.runtime, NULL))
    warn_unpinned("runtime", version);
  if (!own.cccl || !source_client_pin(client, args, headers_package("cccl"), own.cccl, NULL))
    warn_unpinned("CCCL", version);
  return TRUE;
}

static gboolean is_host_compiler(const Axis *axis) {
  return !strcmp(axis->name, AXIS_HOST_COMPILER);
}

// cuDNN's older versions are one package, and its newer ones three.
static void add_library_headers(SourceClient *client, GPtrArray *args, const char *version) {
  g_autoptr(GPtrArray) packages = list_split(client->packages->conda_dev, " ");
  FOR_EACH (char, package, packages)
    if (strcmp(package, client->packages->conda) != 0)
      source_client_pin(client, args, package, version, NULL);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  SourceClient *client = axis->client;
  // conda takes no option between two package names, so the options all come first.
  g_autoptr(GPtrArray) args = source_conda_arguments(
      client, source_client_is_nvcc(client) || is_host_compiler(axis) ? "create --yes"
                                                                      : "create --yes --no-deps");
  list_addf(args, "--prefix=%s", dir);
  list_addf(args, "%s==%s", client->packages->conda, version);
  if (component_of_list(axis->name))
    add_library_headers(client, args, version);
  if (source_client_is_nvcc(client) && !add_nvcc_components(client, version, args, error))
    return FALSE;
  if (!strcmp(client->list, LIST_NVRTC) && !source_client_bundles_headers(version) &&
      !add_headers(client, version, args, error))
    return FALSE;
  g_autofree char *output = source_client_run(client, args, error);
  return output && source_client_scrub(dir, error);
}

const PackageManager conda_manager = {"micromamba, mamba or conda", find_command, package_versions,
                                      LIBRARIES_PACKAGE};

const Source source_conda = {.name = "conda",
                             .serves = SERVES_TOOLKITS | SERVES_DRIVERS,
                             .manager = &conda_manager,
                             .list = list,
                             .install = install,
                             .verify = toolkit_verify,
                             .embeds_prefix = is_host_compiler,
                             .labels = source_client_labels,
                             .compiler_in = compiler_in};
