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

#include <string.h>
#include <unistd.h>

#define DEFAULT_MIRROR "https://developer.download.nvidia.com/compute/cuda/redist/"

// What is taken from an archive. Static NVRTC and PTX compilers are most of the weight, and unused.
#define HEADERS "\\Ainclude/"
#define NVRTC_FILES "\\A(LICENSE|include/|lib(64)?/libnvrtc(-builtins)?\\.so)"
#define NVCC_FILES "\\A(?!lib(64)?/libnvptxcompiler_static\\.a)"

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

static gboolean is_nvcc(const Supplier *supplier) { return !strcmp(supplier->list, LIST_NVCC); }

// In the order of unpacking: the compiler comes last, so that nothing replaces a file of its own.
static GPtrArray *parts_of(const Supplier *supplier, const char *version) {
  GPtrArray *parts = LIST_OF(part_free);
  if (!strcmp(supplier->list, AXIS_DRIVER)) {
    add_part(parts, "cuda_compat", "\\A(LICENSE|compat/)");
    return parts;
  }
  if (!releases_cover(supplier->list)) {
    add_part(parts, "cuda_nvdisasm", "\\A(LICENSE|bin/)");
    return parts;
  }
  const gboolean split = version_compare_bound(version, "13") >= 0; // out of cuda_nvcc
  if (is_nvcc(supplier)) {
    add_part(parts, "cuda_cudart", NVCC_FILES);
    add_part(parts, "cuda_cccl", HEADERS);
    if (split) {
      add_part(parts, "cuda_crt", NVCC_FILES);
      add_part(parts, "libnvvm", NVCC_FILES);
    }
    add_part(parts, "cuda_nvcc", NVCC_FILES);
    return parts;
  }
  if (!supplier_bundles_headers(version)) {
    add_part(parts, "cuda_cudart", HEADERS);
    add_part(parts, "cuda_cccl", HEADERS);
    add_part(parts, split ? "cuda_crt" : "cuda_nvcc", HEADERS);
  }
  add_part(parts, "cuda_nvrtc", NVRTC_FILES);
  return parts;
}

// The mirror's manifests, asked for once. The list belongs to the supplier.
static const GPtrArray *manifests_of(Supplier *supplier, GError **error) {
  const Config *config = supplier->home->config;
  const char *mirror = config_get(config, AXIS_TOOLKIT, "mirror");
  if (mirror && !text_matches("(?i)\\Ahttps?://", mirror)) {
    error_set(error, "mirror must start with http:// or https://; mend it in %s",
              config_path(config));
    return NULL;
  }
  HOLD(&supplier->lock);
  if (!supplier->manifests)
    supplier->manifests =
        manifest_load_all(mirror ? mirror : DEFAULT_MIRROR, supplier->home->cache, error);
  return supplier->manifests;
}

static const char *compiler_of(const Supplier *supplier, const Manifest *manifest) {
  if (!strcmp(supplier->list, AXIS_DRIVER))
    return manifest_version(manifest, "cuda_compat");
  if (!releases_cover(supplier->list))
    return manifest_version(manifest, "cuda_nvdisasm");
  return manifest_version(manifest, is_nvcc(supplier) ? "cuda_nvcc" : "cuda_nvrtc");
}

static GPtrArray *offered(Supplier *supplier, GError **error) {
  const GPtrArray *manifests = manifests_of(supplier, error);
  if (!manifests)
    return NULL;
  GPtrArray *versions = list_new();
  FOR_EACH (Manifest, manifest, manifests) {
    const char *version = compiler_of(supplier, manifest);
    if (version && text_matches("\\A[0-9]+\\.[0-9]+\\.[0-9]+\\z", version)) // it names a directory
      list_add_once(versions, version);
    else if (version)
      progress_say("cubisect: release %s is left out: its manifest gives %s a bad version",
                   manifest->label, supplier->list);
  }
  list_sort(versions, version_compare);
  return versions;
}

// The newest release that has this compiler.
static const Manifest *release_of(Supplier *supplier, const char *version, GError **error) {
  const GPtrArray *manifests = manifests_of(supplier, error);
  if (!manifests)
    return NULL;
  for (guint i = manifests->len; i-- > 0;)
    if (!g_strcmp0(compiler_of(supplier, manifests->pdata[i]), version))
      return manifests->pdata[i];
  error_set(error, "no release on the mirror has %s %s", supplier->list, version);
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
  // The archives put libraries in lib, but nvcc.profile links from lib64.
  g_autofree char *lib64 = g_build_filename(dir, "lib64", NULL);
  return files_is_dir(lib64) || symlink("lib", lib64) == 0 ||
         error_from_errno(error, "cannot create %s", lib64);
}

static gboolean install(Supplier *supplier, const char *version, const char *dir, GError **error) {
  const Manifest *manifest = release_of(supplier, version, error);
  g_autoptr(GPtrArray) parts = parts_of(supplier, version);
  g_autofree char *downloads = g_build_filename(supplier->home->cache, "downloads", NULL);
  if (!manifest || !download_parts(manifest, parts, downloads, error))
    return FALSE;
  const gboolean unpacked = unpack_parts(parts, dir, error);
  FOR_EACH (Part, part, parts)
    if (!stop_requested()) // or else the next fetch wants them
      download_forget(&part->download, downloads);
  return unpacked;
}

const Source source_nvidia = {.name = "nvidia", .offered = offered, .install = install};
