#include "catalog/fetch.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/stop.h"
#include "catalog/catalog.h"
#include "catalog/discover.h"
#include "catalog/releases.h"
#include "catalog/selection.h"
#include "catalog/source.h"
#include "catalog/toolkit.h"
#include "model/cell.h"

#include <glib/gstdio.h>
#include <string.h>

enum { AT_ONCE = 4 };

typedef struct {
  const Home *home;
  Supplier *supplier;
  const char *staging;
} Fetch;

static void fetched_free(Fetched *fetched) {
  g_free(fetched->version);
  g_free(fetched->prefix);
  g_clear_error(&fetched->error);
  g_free(fetched);
}

static gboolean verify(const Fetch *fetch, const char *dir, const char *version, GError **error) {
  const char *list = fetch->supplier->list;
  g_autoptr(GPtrArray) compilers = discover_compilers(list, dir);
  if (!compilers->len)
    return error_set(error, "the packages hold no %s", list);
  g_autoptr(Install) install = toolkit_identify(fetch->home, list, compilers->pdata[0], error);
  if (install && strcmp(install->version, version) != 0)
    return error_set(error, "the packages hold %s %s instead", list, install->version);
  return install && (install->includes->len || error_set(error, "the packages hold no headers"));
}

static gboolean install_one(const Fetch *fetch, Fetched *fetched, const char *work,
                            GError **error) {
  g_autofree char *dir = g_build_filename(work, "new", NULL);
  g_autofree char *aside = g_build_filename(work, "old", NULL);
  g_autofree char *parent = g_path_get_dirname(fetched->prefix);
  if (!fetch->supplier->source->install(fetch->supplier, fetched->version, dir, error) ||
      !verify(fetch, dir, fetched->version, error) || !files_make_dir(parent, error))
    return FALSE;
  if (verify(fetch, fetched->prefix, fetched->version, NULL)) // another command was quicker
    return TRUE;
  g_rename(fetched->prefix, aside); // a broken one, if any
  return g_rename(dir, fetched->prefix) == 0 ||
         verify(fetch, fetched->prefix, fetched->version, NULL) ||
         error_from_errno(error, "cannot create %s", fetched->prefix);
}

static void fetch_one(gpointer item, gpointer data) {
  Fetched *fetched = item;
  const Fetch *fetch = data;
  progress_step(fetched->version, 0);
  g_clear_error(&fetched->error);
  fetched->was_present = verify(fetch, fetched->prefix, fetched->version, NULL);
  g_autofree char *work =
      fetched->was_present ? NULL : scratch_subdir(fetch->staging, &fetched->error);
  if (work && install_one(fetch, fetched, work, &fetched->error))
    progress_say("fetched %s %s", fetch->supplier->list, fetched->version);
  if (work)
    files_remove(work);
  progress_step(fetched->version, 1);
}

static void fetch_all(Fetch *fetch, const GPtrArray *all) {
  progress_begin("fetching", all->len);
  parallel_each(all, AT_ONCE, fetch_one, fetch);
  progress_end();
  // Clients that share a package cache can trip over one another, so a failure gets a turn alone.
  g_autoptr(GPtrArray) failed = g_ptr_array_new();
  FOR_EACH (Fetched, fetched, all)
    if (fetched->error && all->len > 1)
      g_ptr_array_add(failed, fetched);
  progress_begin("fetching again", failed->len);
  parallel_each(failed, 1, fetch_one, fetch);
  progress_end();
}

GPtrArray *fetch_offered(const Home *home, const char *list, const char *source, GError **error) {
  g_autoptr(Supplier) supplier = supplier_new(source, home->config, list, error);
  return supplier ? supplier->source->offered(supplier, error) : NULL;
}

static GPtrArray *choose(Supplier *supplier, const char *typed, GError **error) {
  g_autoptr(GPtrArray) offered = supplier->source->offered(supplier, error);
  g_autofree char *where = g_strconcat("on ", supplier->source->name, NULL);
  return offered ? selection_resolve(supplier->list, offered, typed, where, error) : NULL;
}

GPtrArray *fetch_versions(const Home *home, const char *list, const char *source, const char *typed,
                          GError **error) {
  if (!source)
    source = config_get(home->config, AXIS_TOOLKIT, "source");
  if (!source) {
    error_set(error,
              "say where to fetch from: add --from conda, --from nvidia or --from pip, or put "
              "'source = conda' under [axis toolkit] in %s",
              config_path(home->config));
    return NULL;
  }
  g_autoptr(Supplier) supplier = supplier_new(source, home, list, error);
  g_autofree char *staging_parent = g_build_filename(home->store, ".staging", NULL);
  g_autoptr(Scratch) staging = supplier ? scratch_new(staging_parent, error) : NULL;
  g_autoptr(GPtrArray) versions = staging ? choose(supplier, typed, error) : NULL;
  if (!versions)
    return NULL;
  g_autoptr(GPtrArray) all = LIST_OF(fetched_free);
  FOR_EACH (char, version, versions) {
    Fetched *fetched = g_new0(Fetched, 1);
    *fetched =
        (Fetched){.version = g_strdup(version), .prefix = catalog_store_path(home, list, version)};
    g_ptr_array_add(all, fetched);
  }
  fetch_all(&(Fetch){.home = home, .supplier = supplier, .staging = staging->path}, all);
  if (stop_requested()) {
    error_set(error, "stopped");
    return NULL;
  }
  return g_steal_pointer(&all);
}
