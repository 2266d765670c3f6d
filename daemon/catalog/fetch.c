#include "catalog/fetch.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/stop.h"
#include "catalog/axis.h"
#include "catalog/catalog.h"
#include "catalog/discover.h"
#include "catalog/releases.h"
#include "catalog/source.h"
#include "catalog/store.h"
#include "catalog/version_selection.h"
#include "model/cell.h"
#include "model/version.h"

#include <glib/gstdio.h>
#include <string.h>

enum { AT_ONCE = 4 };

typedef struct {
  const Home *home;
  const char *list;
  SourceClient *source_client; // for a toolkit or a driver; otherwise
  Axis axis;
  const char *staging;
} Fetch;

static void fetched_free(Fetched *fetched) {
  g_free(fetched->version);
  g_free(fetched->prefix);
  g_clear_error(&fetched->error);
  g_free(fetched);
}

static gboolean verify(const Fetch *fetch, const char *dir, const char *version, GError **error) {
  const char *list = fetch->list;
  if (!fetch->source_client) {
    g_autoptr(Install) whole = axis_describe(&fetch->axis, version, dir);
    return whole || error_set(error, "the install is not whole");
  }
  g_autoptr(GPtrArray) compilers = discover_compilers(list, dir);
  if (!compilers->len)
    return error_set(error, "the packages hold no %s", list);
  g_autoptr(Install) install = catalog_identify(fetch->home, list, compilers->pdata[0], error);
  if (install && strcmp(install->version, version) != 0)
    return error_set(error, "the packages hold %s %s instead", list, install->version);
  return install && (install->includes->len || !releases_cover(list) ||
                     error_set(error, "the packages hold no headers"));
}

// Makes the version at the path where it stays. No command takes it for installed until
// axis_install() has marked it as whole.
static gboolean install_at_prefix(const Fetch *fetch, const Fetched *fetched, const char *aside,
                                  GError **error) {
  g_auto(Lock) lock = store_lock_for_install(fetched->prefix, error);
  if (lock < 0)
    return FALSE;
  if (verify(fetch, fetched->prefix, fetched->version, NULL)) // another command was quicker
    return TRUE;
  if (g_rename(fetched->prefix, aside) != 0) // a broken or unfinished one, if any
    files_remove(fetched->prefix);
  if (axis_install(&fetch->axis, fetched->version, fetched->prefix, error) &&
      verify(fetch, fetched->prefix, fetched->version, error))
    return TRUE;
  files_remove(fetched->prefix);
  return FALSE;
}

static gboolean install_one(const Fetch *fetch, Fetched *fetched, const char *work,
                            GError **error) {
  g_autofree char *aside = g_build_filename(work, "old", NULL);
  const AxisSource *source = fetch->axis.source;
  if (source && source->embeds_prefix && source->embeds_prefix(&fetch->axis))
    return install_at_prefix(fetch, fetched, aside, error);
  g_autofree char *dir = g_build_filename(work, "new", NULL);
  g_autofree char *parent = g_path_get_dirname(fetched->prefix);
  const gboolean made = fetch->source_client
                            ? fetch->source_client->source->install(fetch->source_client,
                                                                    fetched->version, dir, error)
                            : axis_install(&fetch->axis, fetched->version, dir, error);
  if (!made || !verify(fetch, dir, fetched->version, error) || !files_make_dir(parent, error))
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
  const AxisSource *source = fetch->axis.source;
  char *in_place =
      source && source->in_place ? source->in_place(&fetch->axis, fetched->version) : NULL;
  if (in_place) {
    g_free(fetched->prefix);
    fetched->prefix = in_place;
  }
  fetched->was_present = in_place || verify(fetch, fetched->prefix, fetched->version, NULL);
  g_autofree char *work =
      fetched->was_present ? NULL : scratch_subdir(fetch->staging, &fetched->error);
  if (work && install_one(fetch, fetched, work, &fetched->error))
    progress_say("fetched %s %s", fetch->list, fetched->version);
  if (work)
    files_remove(work);
  if (!fetched->error)
    store_hold(fetch->home, fetched->prefix);
  progress_step(fetched->version, 1);
}

static void fetch_all(Fetch *fetch, const GPtrArray *all) {
  progress_begin("fetching", all->len);
  parallel_each(all, axis_is_cheap(&fetch->axis) ? parallel_cores() : AT_ONCE, fetch_one, fetch);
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

static void fetch_clear(Fetch *fetch) { source_client_free(fetch->source_client); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetch, fetch_clear)

static const char *source_for(const Home *home, const char *list, const char *given) {
  return given ? given
               : config_get(home->config, strcmp(list, AXIS_DRIVER) != 0 ? AXIS_TOOLKIT : list,
                            "source");
}

gboolean fetch_has_source(const Home *home, const char *list, const char *source) {
  return catalog_is_named(list) || source_for(home, list, source);
}

static gboolean fetch_open(Fetch *fetch, const Home *home, const char *list, const char *source,
                           GError **error) {
  *fetch = (Fetch){.home = home, .list = list};
  if (catalog_is_named(list))
    return (!source ||
            error_set(error, "--from is for toolkits; %s has its source in the configuration",
                      list)) &&
           axis_open(&fetch->axis, home, list, error);
  source = source_for(home, list, source);
  if (!strcmp(list, AXIS_DRIVER) && (!source || !g_ascii_strcasecmp(source, source_pip.name)))
    return error_set(error,
                     "drivers come from conda or nvidia: add --from conda, or put "
                     "'source = conda' under [axis driver] in %s",
                     config_path(home->config));
  if (!source)
    return error_set(
        error,
        "say where to fetch from: add --from conda, --from nvidia or --from pip, or put "
        "'source = conda' under [axis toolkit] in %s",
        config_path(home->config));
  fetch->source_client = source_client_new(source, home, list, error);
  return fetch->source_client != NULL;
}

static GPtrArray *offered_by(const Fetch *fetch, GError **error) {
  return fetch->source_client ? fetch->source_client->source->offered(fetch->source_client, error)
                              : axis_offered(&fetch->axis, error);
}

static GPtrArray *install_all(Fetch *fetch, const GPtrArray *versions, GError **error) {
  g_autofree char *staging_parent = store_path(fetch->home, ".staging", NULL);
  g_autoptr(Scratch) staging = scratch_new(staging_parent, error);
  if (!staging)
    return NULL;
  g_autoptr(GPtrArray) all = LIST_OF(fetched_free);
  FOR_EACH (char, version, versions) {
    Fetched *fetched = g_new0(Fetched, 1);
    *fetched = (Fetched){.version = g_strdup(version),
                         .prefix = store_path(fetch->home, fetch->list, version)};
    g_ptr_array_add(all, fetched);
  }
  fetch->staging = staging->path;
  fetch_all(fetch, all);
  store_trim(fetch->home);
  return !stop_requested() || error_set(error, "stopped") ? g_steal_pointer(&all) : NULL;
}

GPtrArray *fetch_offered(const Home *home, const char *list, const char *source, GError **error) {
  g_auto(Fetch) fetch = {0};
  g_autoptr(GPtrArray) offered =
      fetch_open(&fetch, home, list, source, error) ? offered_by(&fetch, error) : NULL;
  if (!offered || (!fetch.source_client && !axis_check_order(&fetch.axis, offered, error)))
    return NULL;
  return g_steal_pointer(&offered);
}

GPtrArray *fetch_exactly(const Home *home, const char *list, const char *source,
                         const GPtrArray *versions, GError **error) {
  g_auto(Fetch) fetch = {0};
  return fetch_open(&fetch, home, list, source, error) ? install_all(&fetch, versions, error)
                                                       : NULL;
}

// A release that is newer than this program is known to the source alone.
static char *resolve_new_label(const char *word, gpointer data, GError **error) {
  SourceClient *source_client = data;
  g_autofree char *label = version_clean(word);
  return releases_is_new_label(label)
             ? source_client->source->compiler_in(source_client, label, error)
             : NULL;
}

GPtrArray *fetch_versions(const Home *home, const char *list, const char *source, const char *typed,
                          GError **error) {
  g_auto(Fetch) fetch = {0};
  g_autoptr(GPtrArray) offered =
      fetch_open(&fetch, home, list, source, error) ? offered_by(&fetch, error) : NULL;
  if (!offered)
    return NULL;
  g_autofree char *where = fetch.source_client
                               ? g_strconcat("on ", fetch.source_client->source->name, NULL)
                               : g_strdup("to be had");
  g_autofree char *plain =
      releases_cover(list) ? selection_rewrite(typed, resolve_new_label, fetch.source_client, error)
                           : g_strdup(typed);
  g_autoptr(GPtrArray) versions =
      plain ? catalog_select(home, list, offered, plain, where, error) : NULL;
  return versions ? install_all(&fetch, versions, error) : NULL;
}
