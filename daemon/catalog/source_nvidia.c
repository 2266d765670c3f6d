// Toolkits from NVIDIA's redistributable archives, or from a mirror of them.
#include "base/parallel.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/unpack.h"
#include "catalog/axis.h"
#include "catalog/manifest.h"
#include "catalog/releases.h"
#include "catalog/source_client.h"
#include "catalog/toolkit.h"
#include "model/cell.h"
#include "model/version.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define DEFAULT_MIRROR "https://developer.download.nvidia.com/compute/cuda/redist/"

// What is taken from an archive. Static NVRTC and PTX compilers are most of the weight, and unused.
#define HEADERS "\\Ainclude/"
#define NVRTC_FILES "\\A(LICENSE|include/|lib(64)?/libnvrtc(-builtins)?\\.so)"
#define NVCC_FILES "\\A(?!lib(64)?/libnvptxcompiler_static\\.a)"
#define LIBRARY_FILES "\\A(LICENSE|include/|lib(64)?/[^/]*\\.so)"
#define DRIVER_FILES                                                                               \
  "\\A(LICENSE|compat/|lib/lib(cuda|cudadebugger|nvidia-(ptxjitcompiler|nvvm\\d*|pkcs11[\\w-]*|"   \
  "gpucomp|tileiras))\\.so)"

typedef struct {
  const char *component, *wanted;
  Download download;
  GBytes *archive;
} ArchivePart;

static void part_free(ArchivePart *part) {
  g_bytes_unref(part->archive);
  FREE_ALL(part->download.url, part->download.sha256, part);
}

static void add_part(GPtrArray *parts, const char *component, const char *wanted) {
  g_ptr_array_add(parts, STRUCT_NEW(ArchivePart, .component = component, .wanted = wanted));
}

static void add_component(GPtrArray *parts, const char *component, const char *wanted) {
  add_part(parts, component_packages(component)->archives[0], wanted);
}

static gboolean is_driver(const SourceClient *client) { return !strcmp(client->list, AXIS_DRIVER); }

// In the order of unpacking: the compiler comes last, so that nothing replaces a file of its own.
static GPtrArray *parts_of(const SourceClient *client, const char *archive, const char *version) {
  GPtrArray *parts = LIST_OF(part_free);
  if (is_driver(client) || component_of_list(client->list)) {
    add_part(parts, archive, is_driver(client) ? DRIVER_FILES : LIBRARY_FILES);
    return parts;
  }
  if (!releases_cover(client->list)) {
    add_component(parts, LIST_NVDISASM, "\\A(LICENSE|bin/)");
    return parts;
  }
  const gboolean split = version_compare_bound(version, "13") >= 0; // out of cuda_nvcc
  if (source_client_is_nvcc(client)) {
    add_component(parts, "cudart", NVCC_FILES);
    add_component(parts, "cccl", HEADERS);
    if (split) {
      add_component(parts, "crt", NVCC_FILES);
      add_component(parts, "nvvm", NVCC_FILES);
    }
    add_component(parts, LIST_NVCC, NVCC_FILES);
    return parts;
  }
  if (!source_client_bundles_headers(version)) {
    add_component(parts, "cudart", HEADERS);
    add_component(parts, "cccl", HEADERS);
    add_component(parts, split ? "crt" : LIST_NVCC, HEADERS);
  }
  add_component(parts, LIST_NVRTC, NVRTC_FILES);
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
  g_autofree char *suggestion = text_suggest(written, platforms);
  return error_null(error, "%s names an unknown platform '%s'; %s", config_path(config), written,
                    suggestion);
}

static GPtrArray *load_from(const Home *home, const char *mirror, GError **error) {
  if (!text_matches("(?i)\\Ahttps?://", mirror))
    return error_null(error, "mirror must start with http:// or https://; correct it in %s",
                      config_path(home->config));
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

// The mirror's manifests, asked for once. The list belongs to the client.
static const GPtrArray *manifests_of(SourceClient *client, GError **error) {
  HOLD(&client->lock);
  if (client->manifests)
    return client->manifests;
  const char *named = config_get(client->home->config, AXIS_TOOLKIT, "mirror");
  const char *mirror = named ? named : DEFAULT_MIRROR;
  g_autoptr(GPtrArray) manifests = load_from(client->home, mirror, error);
  if (manifests &&
      (!is_driver(client) || add_driver_manifests(client->home, mirror, manifests, error)))
    client->manifests = g_steal_pointer(&manifests);
  return client->manifests;
}

static void offer(GPtrArray *versions, const SourceClient *client, const Manifest *manifest,
                  const char *version) {
  if (!text_matches("\\A[0-9]+(\\.[0-9]+){1,3}\\z", version)) { // it names a directory
    progress_say("cubisect: release %s is left out: its manifest gives %s a bad version",
                 manifest->label, client->list);
    return;
  }
  // Jetson's compatibility packages are numbered like CUDA, and their libraries name no driver.
  if (!is_driver(client) || text_matches("\\A[0-9]{3}", version))
    list_add_once(versions, version);
}

static GPtrArray *list(const Axis *axis, G_GNUC_UNUSED GPtrArray *all, GError **error) {
  SourceClient *client = axis->client;
  if (!client->packages->archives[0])
    return error_null(error, "CUDA's archives have no %s; use --from conda or --from pip",
                      client->list);
  const GPtrArray *manifests = manifests_of(client, error);
  if (!manifests)
    return NULL;
  g_autoptr(GPtrArray) available = list_new();
  FOR_EACH (Manifest, manifest, manifests) {
    for (const char *const *name = client->packages->archives; *name; name++) {
      const char *version = manifest_version(manifest, *name);
      if (version)
        offer(available, client, manifest, version);
    }
  }
  list_sort(available, version_compare);
  return g_steal_pointer(&available);
}

static const GPtrArray *labels(SourceClient *client) {
  const GPtrArray *manifests = manifests_of(client, NULL);
  GPtrArray *all = list_new();
  for (guint i = 0; manifests && i < manifests->len; i++)
    list_add(all, ((Manifest *)manifests->pdata[i])->label);
  HOLD(&client->lock);
  g_hash_table_insert(client->listings, g_strdup("releases"), all);
  return all;
}

static char *compiler_in(SourceClient *client, const char *label, GError **error) {
  const GPtrArray *manifests = manifests_of(client, error);
  if (!manifests)
    return NULL;
  FOR_EACH (Manifest, manifest, manifests)
    if (!strcmp(manifest->label, label))
      return g_strdup(manifest_version(manifest, client->packages->archives[0]));
  return NULL;
}

// The newest release that has this version in the most preferred archive, which is `*archive`.
static const Manifest *release_of(SourceClient *client, const char *version, const char **archive,
                                  GError **error) {
  const GPtrArray *manifests = manifests_of(client, error);
  if (!manifests)
    return NULL;
  for (const char *const *name = client->packages->archives; (*archive = *name); name++)
    for (guint i = manifests->len; i-- > 0;)
      if (!g_strcmp0(manifest_version(manifests->pdata[i], *name), version))
        return manifests->pdata[i];
  return error_null(error, "no release on the mirror has %s %s", client->list, version);
}

static gboolean download_part(gpointer item, gpointer downloads, GError **error) {
  ArchivePart *part = item;
  part->archive = download_file(&part->download, downloads, error);
  return part->archive != NULL;
}

static gboolean download_parts(const Manifest *manifest, const GPtrArray *parts, char *downloads,
                               GError **error) {
  FOR_EACH (ArchivePart, part, parts)
    if (!manifest_archive(manifest, part->component, &part->download, error))
      return FALSE;
  return parallel_try(parts, parts->len, download_part, downloads, error);
}

static gboolean unpack_parts(const GPtrArray *parts, const char *dir, GError **error) {
  FOR_EACH (ArchivePart, part, parts) {
    if (!unpack_into(part->archive, dir, part->wanted, error)) {
      g_prefix_error(error, "cannot unpack the archive of %s: ", part->component);
      return FALSE;
    }
  }
  return TRUE;
}

// The archives put libraries in lib. nvcc.profile links from lib64, and a compat driver is looked
// for in compat.
static gboolean place_libraries(const SourceClient *client, const char *dir, GError **error) {
  g_autofree char *lib = g_build_filename(dir, "lib", NULL);
  g_autofree char *wanted = g_build_filename(dir, is_driver(client) ? "compat" : "lib64", NULL);
  if (files_is_dir(wanted) || !files_is_dir(lib))
    return TRUE;
  const int status = is_driver(client) ? g_rename(lib, wanted) : symlink("lib", wanted);
  return status == 0 || error_from_errno(error, "cannot create %s", wanted);
}

static gboolean install(const Axis *axis, const char *version, const char *dir, GError **error) {
  SourceClient *client = axis->client;
  const char *archive = NULL;
  const Manifest *manifest = release_of(client, version, &archive, error);
  g_autoptr(GPtrArray) parts = manifest ? parts_of(client, archive, version) : NULL;
  g_autofree char *downloads = g_build_filename(client->home->cache, "downloads", NULL);
  if (!parts || !download_parts(manifest, parts, downloads, error))
    return FALSE;
  const gboolean unpacked = unpack_parts(parts, dir, error) && place_libraries(client, dir, error);
  FOR_EACH (ArchivePart, part, parts)
    if (!stop_requested()) // or else the next fetch wants them
      download_forget(&part->download, downloads);
  return unpacked;
}

const Source source_nvidia = {.name = "nvidia",
                              .serves = SERVES_TOOLKITS | SERVES_DRIVERS,
                              .list = list,
                              .install = install,
                              .verify = toolkit_verify,
                              .labels = labels,
                              .compiler_in = compiler_in};
