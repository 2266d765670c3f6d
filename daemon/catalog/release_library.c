// Releases that share a compiler may differ in their libraries. One that is stored is preferred,
// and then the oldest that the source has.
#include "catalog/release_library.h"

#include "base/progress.h"
#include "catalog/discover.h"
#include "catalog/fetch.h"
#include "catalog/library.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "catalog/toolkit.h"
#include "model/cell.h"

// What a source said of a release that is newer than this program: a note for each compiler.
#define RELEASE_NOTES ".releases"

static GPtrArray *versions_for(const Home *home, const Install *toolkit, const Component *library) {
  GPtrArray *versions = releases_library_versions(library->list, toolkit->version);
  g_autofree char *dir = store_path(home, library->list, RELEASE_NOTES);
  char *noted = versions->len ? NULL : files_read_note(dir, toolkit->version);
  if (noted)
    g_ptr_array_add(versions, noted);
  return versions;
}

// An NVRTC that was fetched for kernel probes has no nvrtc.h, but serves whatever loads it.
static Install *nvrtc_without_header(const Home *home, const Component *library,
                                     const char *version) {
  g_autofree char *prefix = store_path(home, LIST_NVRTC, version);
  g_autoptr(GPtrArray) files = discover_compilers(LIST_NVRTC, prefix);
  g_autoptr(Install) toolkit =
      files->len ? toolkit_identify(home, LIST_NVRTC, files->pdata[0], NULL) : NULL;
  return toolkit ? library_in_toolkit(home, library, toolkit) : NULL;
}

// A copy with headers comes before one without.
Install *release_library_find(const Home *home, const Install *toolkit, const Component *library) {
  g_autoptr(GPtrArray) versions = versions_for(home, toolkit, library);
  Install *found = component_is_installed(library, toolkit->includes)
                       ? library_in_toolkit(home, library, toolkit)
                       : NULL;
  for (guint i = 0; i < versions->len && !found; i++)
    found = library_in_store(home, library, versions->pdata[i]);
  found = found ? found : library_in_toolkit(home, library, toolkit);
  for (guint i = 0; i < versions->len && !found && !strcmp(library->list, LIST_LIBNVRTC); i++)
    found = nvrtc_without_header(home, library, versions->pdata[i]);
  return found;
}

gboolean release_library_is_absent(const Install *toolkit, const Component *library) {
  g_autoptr(GPtrArray) versions = releases_library_versions(library->list, toolkit->version);
  return !versions->len && (releases_find(LIST_NVCC, toolkit->version) ||
                            releases_find(LIST_NVRTC, toolkit->version));
}

static char *choose_version(const Home *home, const char *source, const Install *toolkit,
                            const Component *library, GError **error) {
  g_autoptr(GPtrArray) versions = versions_for(home, toolkit, library);
  if (!versions->len) {
    g_autofree char *dir = store_path(home, library->list, RELEASE_NOTES);
    g_autofree char *version =
        fetch_version_in_release(home, library->list, source,
                                 toolkit->ptxas ? LIST_NVCC : LIST_NVRTC, toolkit->version, error);
    return version && files_write_note(dir, toolkit->version, version, error)
               ? g_steal_pointer(&version)
               : NULL;
  }
  g_autoptr(GPtrArray) offered = fetch_offered(home, library->list, source, error);
  FOR_EACH (char, version, versions)
    if (offered && list_has(offered, version))
      return g_strdup(version);
  return offered ? error_null(
                       error,
                       "the source does not have %s %s with its headers; try another with --from",
                       library->list, (char *)versions->pdata[0])
                 : NULL;
}

Install *release_library_fetch(const Home *home, const char *source, const Install *toolkit,
                               const Component *library, GError **error) {
  g_autoptr(GPtrArray) known = versions_for(home, toolkit, library);
  if (release_library_is_absent(toolkit, library))
    return error_null(error, "its release has no %s", library->name);
  if (!fetch_has_source(home, library->list, source) && !known->len)
    return error_null(error, "add --from conda, nvidia or pip to fetch it");
  if (!fetch_has_source(home, library->list, source))
    return error_null(error,
                      "run `cubisect fetch %s %s --from conda`, or add --from conda (or nvidia or "
                      "pip) to this command",
                      library->list, (char *)known->pdata[known->len - 1]);
  g_autofree char *version = choose_version(home, source, toolkit, library, error);
  if (!version)
    return NULL;
  progress_say("fetching %s %s for CUDA %s", library->list, version, toolkit->version);
  if (!fetch_one_version(home, library->list, source, version, error))
    return NULL;
  Install *install = library_in_store(home, library, version);
  return install ? install : error_null(error, "cannot link its files in %s", home->cache);
}
