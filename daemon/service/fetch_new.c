// New means not offered before, since a patch to an old release can come after a newer release.
#include "service/fetch_new.h"

#include "base/progress.h"
#include "base/stop.h"
#include "catalog/catalog.h"
#include "catalog/fetch.h"
#include "catalog/releases.h"
#include "db/offers.h"
#include "probe/probe.h"

static void complain(Run *run, const char *list, const char *version, const GError *error) {
  g_autofree char *problem = g_strdup_printf("cannot fetch %s%s%s: %s", list, *version ? " " : "",
                                             version, error->message);
  if (stop_requested())
    return;
  progress_say("cubisect: %s", problem);
  run_note(run, "problems", problem);
}

// The latest and, from the second look on, up to `most` of the newest that were not seen before.
static GPtrArray *wanted_among(const GPtrArray *offered, const Order *seen, guint most) {
  GPtrArray *wanted = list_new();
  for (guint i = offered->len; i-- > 0 && wanted->len < most;)
    if (!wanted->len || (seen->versions->len && !order_has(seen, offered->pdata[i])))
      list_add(wanted, offered->pdata[i]);
  return wanted;
}

static void fetch_list(Db *db, const Settings *settings, const char *list, Run *run) {
  const Home *home = settings->home;
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) offered = fetch_offered(home, list, NULL, &error);
  g_autoptr(Order) seen = order_new(offers_seen(db, list));
  // Of commits only the tip is worth a sweep; a bisection fetches those behind it.
  const gboolean commits = catalog_is_opaque(home, list);
  g_autoptr(GPtrArray) wanted =
      offered ? wanted_among(offered, seen, commits ? 1 : settings->recent) : NULL;
  g_autoptr(GPtrArray) all = wanted ? fetch_exactly(home, list, NULL, wanted, &error) : NULL;
  if (!all) {
    complain(run, list, "", error);
    return;
  }
  g_autoptr(GPtrArray) failed = list_new();
  FOR_EACH (Fetched, fetched, all) {
    g_autofree char *name = g_strconcat(list, " ", fetched->version, NULL);
    if (fetched->error) {
      list_add(failed, fetched->version);
      complain(run, list, fetched->version, fetched->error);
    } else if (!fetched->was_present) {
      run_note(run, "fetched", name);
    }
  }
  db_begin(db);
  FOR_EACH (char, version, offered)
    if (!commits && !order_has(seen, version) && !list_has(failed, version))
      offers_note(db, list, version);
  runs_save(db, run);
  db_commit(db, NULL); // a failure sticks, and ends the run
}

static gboolean is_used(const char *list, const GPtrArray *probes) {
  FOR_EACH (Probe, probe, probes)
    if (list_has(probe->uses, "toolkit") && !strcmp(probe_toolkits(probe), list))
      return TRUE;
  return !releases_cover(list);
}

void fetch_new_versions(Db *db, const Settings *settings, const GPtrArray *probes, Run *run) {
  g_autoptr(GPtrArray) lists = catalog_lists(settings->home);
  FOR_EACH (char, list, lists)
    if (!stop_requested() && fetch_has_source(settings->home, list, NULL) && is_used(list, probes))
      fetch_list(db, settings, list, run);
}
