// Toolkits from conda-forge, through the user's micromamba, mamba or conda.
#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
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

// The metapackages whose versions are releases, and whose dependencies pin the components.
#define LIBRARIES_PACKAGE "cuda-libraries-dev"
#define COMPILER_PACKAGE "cuda-compiler"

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

GPtrArray *source_conda_arguments(const SourceClient *source_client, const char *verb) {
  const char *channel = config_get(source_client->home->config, source_client->section, "channel");
  GPtrArray *args = list_split(verb, " ");
  list_add(args, "--override-channels");
  list_addf(args, "--channel=%s", channel ? channel : "conda-forge");
  return args;
}

json_t *source_conda_answer(const char *output) {
  const char *start = *output == '{' ? output : strstr(output, "\n{");
  return start ? json_loads(start, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
}

static GPtrArray *package_versions(SourceClient *source_client, const char *package,
                                   GError **error) {
  g_autoptr(GPtrArray) args = source_conda_arguments(source_client, "search --json");
  list_add(args, package);
  g_autofree char *output = source_client_run(source_client, args, error);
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
  json_t *depends = json_object();
  for (size_t i = 0; i < json_array_size(builds); i++) {
    const json_t *build = json_array_get(builds, i);
    list_add_once(versions, json_get_text(build, "version"));
    json_object_set(depends, json_get_text(build, "version"), json_object_get(build, "depends"));
  }
  json_object_set_new(source_client->depends, package,
                      depends); // source_client_versions() holds the lock
  return versions;
}

// The version at which release `label` of a metapackage pins `component`, or NULL.
static char *pinned(SourceClient *source_client, const char *metapackage, const char *label,
                    const char *component) {
  static const char pin[] = "\\A([\\w-]+?)(?:" PLATFORM ")?[ =]+(\\d+(?:\\.\\d+)+)";
  if (!source_client_versions(source_client, metapackage, NULL))
    return NULL;
  HOLD(&source_client->lock);
  g_autoptr(GPtrArray) depends =
      json_get_list(json_object_get(source_client->depends, metapackage), label);
  FOR_EACH (char, dependency, depends) {
    g_autofree char *name = text_capture(pin, dependency, 1);
    if (!g_strcmp0(name, component))
      return text_capture(pin, dependency, 2);
  }
  return NULL;
}

static char *compiler_in(SourceClient *source_client, const char *label,
                         G_GNUC_UNUSED GError **error) {
  if (source_client_is_nvcc(source_client))
    return pinned(source_client, COMPILER_PACKAGE, label, "cuda-nvcc");
  return pinned(source_client, LIBRARIES_PACKAGE, label, "cuda-nvrtc-dev");
}

// The versions of the components that go with a compiler. One that is not known is NULL.
typedef struct {
  char *runtime, *cccl, *nvcc;
} Components;

static void components_clear(Components *components) {
  g_free(components->runtime);
  g_free(components->cccl);
  g_free(components->nvcc);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Components, components_clear)

static gboolean find_components(SourceClient *source_client, const char *version, Components *found,
                                GError **error) {
  const Release *release = releases_find(source_client->list, version);
  if (release) {
    *found =
        (Components){g_strdup(release->runtime), g_strdup(release->cccl), g_strdup(release->nvcc)};
    return TRUE;
  }
  const char *label = NULL;
  if (!source_client_find_release(source_client, version, &label, error))
    return FALSE;
  if (label)
    *found = (Components){pinned(source_client, LIBRARIES_PACKAGE, label, "cuda-cudart-dev"),
                          pinned(source_client, LIBRARIES_PACKAGE, label, "cuda-cccl"),
                          pinned(source_client, COMPILER_PACKAGE, label, "cuda-nvcc")};
  return TRUE;
}

static const char *package_of(const SourceClient *source_client) {
  if (!strcmp(source_client->list, AXIS_DRIVER))
    return "cuda-compat-impl";
  if (!strcmp(source_client->list, LIST_NVDISASM))
    return "cuda-nvdisasm";
  return source_client_is_nvcc(source_client) ? "cuda-nvcc-impl" : "cuda-nvrtc";
}

static GPtrArray *offered(SourceClient *source_client, GError **error) {
  const GPtrArray *versions =
      source_client_versions(source_client, package_of(source_client), error);
  GPtrArray *copy = versions ? list_new() : NULL;
  if (copy)
    list_extend(copy, versions);
  return copy;
}

static gboolean pin_exactly(SourceClient *source_client, GPtrArray *args, const char *package,
                            const char *wanted, GError **error) {
  const char *found = source_client_exactly(source_client, package, wanted, error);
  if (found)
    list_addf(args, "%s==%s", package, found);
  return found != NULL;
}

// The nearest version may stand in only for a known release. The packages of a new one may still be
// on their way, and it would be stored with its predecessor's for good.
static gboolean add_component(SourceClient *source_client, GPtrArray *args, const char *package,
                              const char *wanted, const char *compiler, GError **error) {
  if (!wanted)
    return source_client_refuse_unknown_release(source_client, compiler, error);
  if (!releases_find(source_client->list, compiler))
    return pin_exactly(source_client, args, package, wanted, error);
  const char *found = source_client_companion(source_client, package, wanted, compiler, error);
  if (found)
    list_addf(args, "%s==%s", package, found);
  return found != NULL;
}

static gboolean add_headers(SourceClient *source_client, const char *version, GPtrArray *args,
                            GError **error) {
  const gboolean crt_apart = version_compare_bound(version, "12.2") >= 0;
  const char *crt = crt_apart ? "cuda-crt-dev" PLATFORM : "cuda-nvcc-dev" PLATFORM;
  g_auto(Components) own = {0};
  return find_components(source_client, version, &own, error) &&
         add_component(source_client, args, "cuda-cudart-dev" PLATFORM, own.runtime, version,
                       error) &&
         add_component(source_client, args, "cuda-cccl" PLATFORM, own.cccl, version, error) &&
         add_component(source_client, args, crt, own.nvcc, version, error);
}

static void warn_unpinned(const char *component, const char *compiler) {
  progress_say(
      "cubisect: conda has no %s that is known to belong to nvcc %s, so it gets the newest "
      "that its dependencies allow",
      component, compiler);
}

// The runtime is a package of headers and another that wraps it, and a mirror may have only one.
static gboolean pin_runtime(SourceClient *source_client, GPtrArray *args, const char *wanted,
                            GError **error) {
  if (!source_client_exactly(source_client, "cuda-cudart-dev" PLATFORM, wanted, error))
    return FALSE;
  return pin_exactly(source_client, args, "cuda-cudart-dev", wanted, error);
}

// The stub of libcuda, for repros that call the driver. A channel may lack it.
static void add_driver_stub(SourceClient *source_client, GPtrArray *args, const char *runtime,
                            const char *compiler) {
  const char *package = "cuda-driver-dev" PLATFORM;
  g_autofree char *minor = releases_minor(compiler);
  if (!runtime || !pin_exactly(source_client, args, package, runtime, NULL))
    pin_exactly(source_client, args, package, minor, NULL);
}

// Unpinned, nvcc would get the newest runtime and CCCL of its minor version.
static gboolean add_nvcc_components(SourceClient *source_client, const char *version,
                                    GPtrArray *args, GError **error) {
  g_auto(Components) own = {0};
  if (!find_components(source_client, version, &own, error))
    return FALSE;
  add_driver_stub(source_client, args, own.runtime, version);
  if (own.runtime && own.cccl && !releases_find(LIST_NVCC, version))
    return pin_runtime(source_client, args, own.runtime, error) &&
           pin_exactly(source_client, args, "cuda-cccl" PLATFORM, own.cccl, error);
  if (!own.runtime || !pin_runtime(source_client, args, own.runtime, NULL))
    warn_unpinned("runtime", version);
  if (!own.cccl || !pin_exactly(source_client, args, "cuda-cccl" PLATFORM, own.cccl, NULL))
    warn_unpinned("CCCL", version);
  return TRUE;
}

static gboolean install(SourceClient *source_client, const char *version, const char *dir,
                        GError **error) {
  // conda takes no option between two package names, so the options all come first.
  g_autoptr(GPtrArray) args = source_conda_arguments(
      source_client,
      source_client_is_nvcc(source_client) ? "create --yes" : "create --yes --no-deps");
  list_addf(args, "--prefix=%s", dir);
  list_addf(args, "%s==%s", package_of(source_client), version);
  if (source_client_is_nvcc(source_client) &&
      !add_nvcc_components(source_client, version, args, error))
    return FALSE;
  if (!strcmp(source_client->list, LIST_NVRTC) && !source_client_bundles_headers(version) &&
      !add_headers(source_client, version, args, error))
    return FALSE;
  g_autofree char *output = source_client_run(source_client, args, error);
  return output && source_client_scrub(dir, error);
}

const Source source_conda = {.name = "conda",
                             .client = client,
                             .client_names = "micromamba, mamba or conda",
                             .package_versions = package_versions,
                             .release_package = LIBRARIES_PACKAGE,
                             .compiler_in = compiler_in,
                             .offered = offered,
                             .install = install};
