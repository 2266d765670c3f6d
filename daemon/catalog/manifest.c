#include "catalog/manifest.h"

#include "base/checksummed_file.h"
#include "base/digest.h"
#include "base/parallel.h"
#include "catalog/releases.h"
#include "model/version.h"

#include <sys/utsname.h>

// The manifests before this one have another format, and list no compiler.
#define FIRST_WITH_COMPILERS "11.4.2"

// A part of a path that can neither climb nor mean anything else in a URL.
#define PATH_PART "[A-Za-z0-9_][A-Za-z0-9_.+-]*"

enum { AT_ONCE = 8 };

static void manifest_free(Manifest *manifest) {
  json_decref(manifest->components);
  FREE_ALL(manifest->mirror, manifest->label, manifest);
}

// A login page or an error in JSON must not be kept as a release without components.
static gboolean is_manifest(const json_t *value) { return *json_get_text(value, "release_date"); }

static json_t *read_components(const Manifest *manifest, const char *dir, GError **error) {
  g_autofree char *name = g_strdup_printf("redistrib_%s.json", manifest->label);
  g_autofree char *path = g_build_filename(dir, name, NULL);
  g_autofree char *noted = checksummed_file_read(path, name);
  g_autoptr(json_t) kept = noted ? json_loads(noted, 0, NULL) : NULL;
  if (is_manifest(kept))
    return g_steal_pointer(&kept);
  g_autofree char *url = g_strconcat(manifest->mirror, name, NULL);
  g_autofree char *text = download_page(url, NULL, error);
  if (!text)
    return NULL;
  g_autoptr(json_t) fresh = json_loads(text, 0, NULL);
  if (is_manifest(fresh))
    return checksummed_file_write(path, name, text, error) ? g_steal_pointer(&fresh) : NULL;
  g_autofree char *shown = download_public_url(url);
  return error_null(error, "%s is not a release manifest; check the proxy and the mirror", shown);
}

static gboolean load_one(gpointer item, gpointer dir, GError **error) {
  Manifest *manifest = item;
  manifest->components = read_components(manifest, dir, error);
  return manifest->components != NULL;
}

// The manifests that the mirror's listing names, not yet read.
static GPtrArray *listed(const char *mirror, const char *platform, GError **error) {
  g_autofree char *listing = download_page(mirror, NULL, error);
  if (!listing)
    return NULL;
  g_autoptr(GPtrArray) named =
      text_capture_all("\\bredistrib_([0-9]+(?:\\.[0-9]+)+)\\.json(?![\\w.])", listing);
  g_autoptr(GPtrArray) labels = list_new();
  FOR_EACH (char, label, named)
    if (version_compare(label, FIRST_WITH_COMPILERS) >= 0)
      list_add_once(labels, label);
  if (!named->len) {
    g_autofree char *shown = download_public_url(mirror);
    return error_null(error, "%s lists no redistrib_*.json; set mirror to the directory of those",
                      shown);
  }
  list_sort(labels, version_compare);
  GPtrArray *manifests = LIST_OF(manifest_free);
  FOR_EACH (char, label, labels) {
    g_ptr_array_add(manifests, STRUCT_NEW(Manifest, .mirror = g_strdup(mirror),
                                          .label = g_strdup(label), .platform = platform));
  }
  return manifests;
}

GPtrArray *manifest_load_all(const char *mirror, const char *platform, const char *cache,
                             GError **error) {
  g_autofree char *base = g_strconcat(mirror, g_str_has_suffix(mirror, "/") ? "" : "/", NULL);
  g_autoptr(GPtrArray) manifests = listed(base, platform, error);
  if (!manifests)
    return NULL;
  // Kept apart, so that one mirror's word is never taken for another's.
  g_autofree char *identity = download_url_identity(base);
  g_autofree char *key = digest_bytes(identity, strlen(identity));
  g_autofree char *dir = g_build_filename(cache, "manifests", key, NULL);
  // All or none: without one of them, a range of versions would have a gap that nobody sees.
  return parallel_try(manifests, AT_ONCE, load_one, dir, error) ? g_steal_pointer(&manifests)
                                                                : NULL;
}

static const json_t *component_of(const Manifest *manifest, const char *component) {
  const json_t *found = json_object_get(manifest->components, component);
  return found || strcmp(component, "cuda_cccl") != 0
             ? found
             : json_object_get(manifest->components, "cccl"); // its name from 13.3
}

// From CUDA 13, Jetson uses the same archives as Arm servers.
static const char *platform_of(const Manifest *manifest) {
  if (!strcmp(manifest->platform, MANIFEST_JETSON) &&
      version_compare_bound(manifest->label, "13") >= 0)
    return MANIFEST_ARM_SERVER;
  return manifest->platform;
}

const char *manifest_own_platform(void) {
  struct utsname system;
  if (uname(&system) != 0 || strcmp(system.machine, "aarch64") != 0)
    return MANIFEST_X86;
  return files_is_file("/etc/nv_tegra_release") ? MANIFEST_JETSON : MANIFEST_ARM_SERVER;
}

// A component with variants has an archive for each CUDA version, such as cuda13.3 or cuda13.
static const json_t *archive_of(const Manifest *manifest, const char *component) {
  const json_t *platform =
      json_object_get(component_of(manifest, component), platform_of(manifest));
  if (json_object_get(platform, "relative_path"))
    return platform;
  g_autofree char *minor = releases_minor(manifest->label);
  g_autofree char *narrow = g_strconcat("cuda", minor, NULL);
  g_autofree char *wide = g_strndup(narrow, strcspn(narrow, "."));
  const json_t *variant = json_object_get(platform, narrow);
  return variant ? variant : json_object_get(platform, wide);
}

const char *manifest_version(const Manifest *manifest, const char *component) {
  return archive_of(manifest, component)
             ? json_get_text(component_of(manifest, component), "version")
             : NULL;
}

gboolean manifest_archive(const Manifest *manifest, const char *component, Download *download,
                          GError **error) {
  const json_t *archive = archive_of(manifest, component);
  if (!archive)
    return error_set(error, "release %s has no %s for %s; fetch it from another source",
                     manifest->label, component, platform_of(manifest));
  const char *path = json_get_text(archive, "relative_path");
  const char *sha256 = json_get_text(archive, "sha256");
  const char *size = json_get_text(archive, "size");
  const char *wrong = NULL;
  if (!text_matches("\\A" PATH_PART "(/" PATH_PART ")*\\z", path))
    wrong = "relative_path";
  else if (!text_matches("\\A[0-9a-fA-F]{64}\\z", sha256))
    wrong = "sha256";
  else if (!text_matches("\\A[1-9][0-9]{0,11}\\z", size))
    wrong = "size";
  if (wrong)
    return error_set(error, "the manifest of release %s gives %s a bad %s; use another mirror",
                     manifest->label, component, wrong);
  *download = (Download){.url = g_strconcat(manifest->mirror, path, NULL),
                         .sha256 = g_ascii_strdown(sha256, -1),
                         .size = g_ascii_strtoll(size, NULL, 10)};
  return TRUE;
}
