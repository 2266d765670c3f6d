// Toolkits from NVIDIA's redistributable archives, or from a mirror of them.
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/unpack.h"
#include "catalog/manifest.h"
#include "catalog/releases.h"
#include "catalog/source.h"
#include "model/cell.h"
#include "model/version.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_MIRROR "https://developer.download.nvidia.com/compute/cuda/redist/"

// What is taken from an archive. Static NVRTC and PTX compilers are most of the weight, and unused.
#define HEADERS "\\Ainclude/"
#define NVRTC_FILES "\\A(LICENSE|include/|lib(64)?/libnvrtc(-builtins)?\\.so)"
#define NVCC_FILES "\\A(?!lib(64)?/libnvptxcompiler_static\\.a)"
#define DRIVER_FILES                                                                               \
  "\\A(LICENSE|compat/|lib/lib(cuda|cudadebugger|nvidia-(ptxjitcompiler|nvvm\\d*|pkcs11[\\w-]*|"   \
  "gpucomp|tileiras))\\.so)"

typedef struct {
  const char *component, *wanted;
  Download download;
  GBytes *archive;
  GError *error;
} Part;

static void part_free(Part *part) {
  g_free(part->download.url);
  g_free(part->download.sha256);
  g_bytes_unref(part->archive);
  g_clear_error(&part->error);
  g_free(part);
}

static void add_part(GPtrArray *parts, const char *component, const char *wanted) {
  Part *part = g_new0(Part, 1);
  *part = (Part){.component = component, .wanted = wanted};
  g_ptr_array_add(parts, part);
}

static gboolean is_driver(const SourceClient *source_client) {
  return !strcmp(source_client->list, AXIS_DRIVER);
}

// The components that can give a version of the list, the preferred one first. Most releases have
// no forward-compatibility package, but the whole driver holds the same libraries.
static const char *const *components_of(const SourceClient *source_client) {
  static const char *const driver[] = {"cuda_compat", "nvidia_driver", NULL};
  static const char *const nvdisasm[] = {"cuda_nvdisasm", NULL};
  static const char *const nvcc[] = {"cuda_nvcc", NULL};
  static const char *const nvrtc[] = {"cuda_nvrtc", NULL};
  if (is_driver(source_client))
    return driver;
  if (!releases_cover(source_client->list))
    return nvdisasm;
  return source_client_is_nvcc(source_client) ? nvcc : nvrtc;
}

// The component that has `version` of the list in this release, or NULL.
static const char *component_with(const SourceClient *source_client, const Manifest *manifest,
                                  const char *version) {
  for (const char *const *name = components_of(source_client); *name; name++)
    if (!g_strcmp0(manifest_version(manifest, *name), version))
      return *name;
  return NULL;
}

// In the order of unpacking: the compiler comes last, so that nothing replaces a file of its own.
static GPtrArray *parts_of(const SourceClient *source_client, const Manifest *manifest,
                           const char *version) {
  GPtrArray *parts = LIST_OF(part_free);
  if (is_driver(source_client)) {
    add_part(parts, component_with(source_client, manifest, version), DRIVER_FILES);
    return parts;
  }
  if (!releases_cover(source_client->list)) {
    add_part(parts, "cuda_nvdisasm", "\\A(LICENSE|bin/)");
    return parts;
  }
  const gboolean split = version_compare_bound(version, "13") >= 0; // out of cuda_nvcc
  if (source_client_is_nvcc(source_client)) {
    add_part(parts, "cuda_cudart", NVCC_FILES);
    add_part(parts, "cuda_cccl", HEADERS);
    if (split) {
      add_part(parts, "cuda_crt", NVCC_FILES);
      add_part(parts, "libnvvm", NVCC_FILES);
    }
    add_part(parts, "cuda_nvcc", NVCC_FILES);
    return parts;
  }
  if (!source_client_bundles_headers(version)) {
    add_part(parts, "cuda_cudart", HEADERS);
    add_part(parts, "cuda_cccl", HEADERS);
    add_part(parts, split ? "cuda_crt" : "cuda_nvcc", HEADERS);
  }
  add_part(parts, "cuda_nvrtc", NVRTC_FILES);
  return parts;
}

static const char *platform_of(const Config *config, GError **error) {
  static const char *const platforms[] = {MANIFEST_X86, MANIFEST_ARM_SERVER, MANIFEST_JETSON, NULL};
  const char *written = config_get(config, AXIS_TOOLKIT, "platform");
  if (!written)
    return manifest_own_platform();
  const int index = text_index(written, platforms);
  if (index >= 0)
    return platforms[index];
  g_autofree char *mend = text_suggest(written, platforms);
  error_set(error, "%s names an unknown platform '%s'; %s", config_path(config), written, mend);
  return NULL;
}

static GPtrArray *load_from(const Home *home, const char *mirror, GError **error) {
  if (!text_matches("(?i)\\Ahttps?://", mirror)) {
    error_set(error, "mirror must start with http:// or https://; mend it in %s",
              config_path(home->config));
    return NULL;
  }
  const char *platform = platform_of(home->config, error);
  return platform ? manifest_load_all(mirror, platform, home->cache, error) : NULL;
}

// From CUDA 13.4 no release has a driver. NVIDIA lists drivers in a directory beside that of CUDA,
// which a mirror need not have.
static gboolean add_driver_manifests(const Home *home, const char *cuda_mirror,
                                     GPtrArray *manifests, GError **error) {
  const char *named = config_get(home->config, AXIS_DRIVER, "mirror");
  g_autofree char *parent = text_capture("\\A(.*)/cuda/redist/?\\z", cuda_mirror, 1);
  if (!named && !parent)
    return TRUE;
  g_autofree char *mirror =
      named ? g_strdup(named) : g_strconcat(parent, "/nvidia-driver/redist/", NULL);
  g_autoptr(GError) failure = NULL;
  const gboolean is_optional = !named;
  GPtrArray *drivers = load_from(home, mirror, is_optional ? &failure : error);
  if (drivers)
    g_ptr_array_extend_and_steal(manifests, drivers);
  if (failure)
    progress_say("cubisect: only the drivers of CUDA releases up to 13.3 are offered: %s",
                 failure->message);
  return drivers || is_optional;
}

// The mirror's manifests, asked for once. The list belongs to the supplier.
static const GPtrArray *manifests_of(SourceClient *source_client, GError **error) {
  HOLD(&source_client->lock);
  if (source_client->manifests)
    return source_client->manifests;
  const char *named = config_get(source_client->home->config, AXIS_TOOLKIT, "mirror");
  const char *mirror = named ? named : DEFAULT_MIRROR;
  g_autoptr(GPtrArray) manifests = load_from(source_client->home, mirror, error);
  if (manifests && (!is_driver(source_client) ||
                    add_driver_manifests(source_client->home, mirror, manifests, error)))
    source_client->manifests = g_steal_pointer(&manifests);
  return source_client->manifests;
}

static void offer(GPtrArray *versions, const SourceClient *source_client, const Manifest *manifest,
                  const char *version) {
  if (!text_matches("\\A[0-9]+(\\.[0-9]+){1,2}\\z", version)) { // it names a directory
    progress_say("cubisect: release %s is left out: its manifest gives %s a bad version",
                 manifest->label, source_client->list);
    return;
  }
  // Jetson's compatibility packages are numbered like CUDA, and their libraries name no driver.
  if (!is_driver(source_client) || text_matches("\\A[0-9]{3}", version))
    list_add_once(versions, version);
}

static GPtrArray *offered(SourceClient *source_client, GError **error) {
  const GPtrArray *manifests = manifests_of(source_client, error);
  if (!manifests)
    return NULL;
  GPtrArray *versions = list_new();
  FOR_EACH (Manifest, manifest, manifests) {
    for (const char *const *name = components_of(source_client); *name; name++) {
      const char *version = manifest_version(manifest, *name);
      if (version)
        offer(versions, source_client, manifest, version);
    }
  }
  list_sort(versions, version_compare);
  return versions;
}

static char *compiler_in(SourceClient *source_client, const char *label, GError **error) {
  const GPtrArray *manifests = manifests_of(source_client, error);
  if (!manifests)
    return NULL;
  FOR_EACH (Manifest, manifest, manifests)
    if (!strcmp(manifest->label, label))
      return g_strdup(manifest_version(manifest, components_of(source_client)[0]));
  return NULL;
}

// The newest release that has this version in the most preferred component.
static const Manifest *release_of(SourceClient *source_client, const char *version,
                                  GError **error) {
  const GPtrArray *manifests = manifests_of(source_client, error);
  if (!manifests)
    return NULL;
  for (const char *const *name = components_of(source_client); *name; name++)
    for (guint i = manifests->len; i-- > 0;)
      if (!g_strcmp0(manifest_version(manifests->pdata[i], *name), version))
        return manifests->pdata[i];
  error_set(error, "no release on the mirror has %s %s", source_client->list, version);
  return NULL;
}

static void download_part(gpointer item, gpointer downloads) {
  Part *part = item;
  part->archive = download_file(&part->download, downloads, &part->error);
}

static gboolean download_parts(const Manifest *manifest, const GPtrArray *parts, char *downloads,
                               GError **error) {
  FOR_EACH (Part, part, parts)
    if (!manifest_archive(manifest, part->component, &part->download, error))
      return FALSE;
  parallel_each(parts, parts->len, download_part, downloads);
  FOR_EACH (Part, part, parts)
    if (!part->archive)
      return error_set(error, "%s", part->error ? part->error->message : "stopped");
  return TRUE;
}

static gboolean unpack_parts(const GPtrArray *parts, const char *dir, GError **error) {
  FOR_EACH (Part, part, parts) {
    if (!unpack_into(part->archive, dir, part->wanted, error)) {
      g_prefix_error(error, "cannot unpack the archive of %s: ", part->component);
      return FALSE;
    }
  }
  return TRUE;
}

// The archives put libraries in lib. nvcc.profile links from lib64, and a set is sought in compat.
static gboolean place_libraries(const SourceClient *source_client, const char *dir,
                                GError **error) {
  g_autofree char *lib = g_build_filename(dir, "lib", NULL);
  g_autofree char *wanted =
      g_build_filename(dir, is_driver(source_client) ? "compat" : "lib64", NULL);
  if (files_is_dir(wanted) || !files_is_dir(lib))
    return TRUE;
  const int status = is_driver(source_client) ? g_rename(lib, wanted) : symlink("lib", wanted);
  return status == 0 || error_from_errno(error, "cannot create %s", wanted);
}

static gboolean install(SourceClient *source_client, const char *version, const char *dir,
                        GError **error) {
  const Manifest *manifest = release_of(source_client, version, error);
  g_autoptr(GPtrArray) parts = manifest ? parts_of(source_client, manifest, version) : NULL;
  g_autofree char *downloads = g_build_filename(source_client->home->cache, "downloads", NULL);
  if (!parts || !download_parts(manifest, parts, downloads, error))
    return FALSE;
  const gboolean unpacked =
      unpack_parts(parts, dir, error) && place_libraries(source_client, dir, error);
  FOR_EACH (Part, part, parts)
    if (!stop_requested()) // or else the next fetch wants them
      download_forget(&part->download, downloads);
  return unpacked;
}

const Source source_nvidia = {
    .name = "nvidia", .compiler_in = compiler_in, .offered = offered, .install = install};
