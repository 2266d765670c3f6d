#include "engine/bisect_range.h"

#include "base/progress.h"
#include "catalog/axis.h"
#include "catalog/fetch.h"
#include "catalog/files_read.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "results/current_builds.h"
#include "search/cell_counts.h"

void bisect_range_free(BisectRange *range) {
  if (!range)
    return;
  catalog_free(range->catalog);
  order_unref(range->order);
  UNREF_LISTS(range->versions, range->unavailable);
  FREE_ALL(range->good, range->bad, range->system, range);
}

static gboolean gather(BisectRange *range, GError **error) {
  g_autoptr(GPtrArray) offered =
      range->fetches ? fetch_offered(range->home, range->list, range->source, error) : list_new();
  if (!offered)
    return FALSE;
  range->order = catalog_known(range->home, range->list);
  g_autoptr(Order) listed = order_new(g_ptr_array_ref(offered));
  list_extend(range->versions, offered);
  const gboolean opaque = catalog_is_opaque(range->home, range->list);
  FOR_EACH (Install, install, catalog_installed(range->catalog, range->list))
    if (!order_has(listed, install->version) && !opaque)
      list_add(range->versions, install->version);
  if (range->system)
    list_add_once(range->versions, range->system);
  order_sort(range->order, range->versions);
  FOR_EACH (char, problem, catalog_problems(range->catalog))
    progress_say("cubisect: %s", problem);
  return range->versions->len > 1 ||
         error_set(error, "bisecting needs two versions of %s, and there are %u%s", range->list,
                   range->versions->len,
                   !range->fetches ? "; add --from conda or --from nvidia to fetch more" : "");
}

static gboolean read_bound(const BisectRange *range, const char *typed, char **bound,
                           GError **error) {
  if (!typed)
    return TRUE;

  g_autoptr(GPtrArray) matching =
      catalog_select(range->home, range->list, range->versions, typed,
                     !range->fetches ? "installed (--from fetches others)" : "to be had", error);
  if (matching && matching->len == 1)
    *bound = g_strdup(matching->pdata[0]);
  return *bound || (matching && error_set(error, "a bound is one version, not '%s'", typed));
}

// A single bound leaves the side where its opposite is expected: newer than good, older than bad.
static gboolean cut(BisectRange *range, GError **error) {
  const int order =
      range->good && range->bad ? order_compare(range->order, range->good, range->bad) : -1;
  const char *low = order < 0 ? range->good : range->bad,
             *high = order < 0 ? range->bad : range->good;
  g_autoptr(GPtrArray) all = range->versions;
  range->versions = list_new();
  FOR_EACH (char, version, all)
    if ((!low || order_compare(range->order, version, low) >= 0) &&
        (!high || order_compare(range->order, version, high) <= 0))
      list_add(range->versions, version);
  return order || error_set(error, "--good and --bad are both %s", range->good);
}

static BisectRange *bisect_range_new(const Home *home, const Machine *machine, const char *list,
                                     const char *source) {
  BisectRange *range =
      STRUCT_NEW(BisectRange, .home = home, .list = list, .catalog = catalog_new(home),
                 .source = source, .versions = list_new(), .unavailable = list_new());
  Axis axis;
  range->is_cheap =
      catalog_is_named(home, list) && axis_open(&axis, home, list, NULL) && axis_is_cheap(&axis);
  // The source of toolkits need not be conda, which alone has host compilers.
  range->fetches = fetch_has_source(home, list, source) &&
                   (source || axis_part(home, list) != PART_HOST_COMPILER);
  range->system =
      !strcmp(list, AXIS_DRIVER) && machine->state == GPU_READY ? g_strdup(machine->driver) : NULL;
  return range;
}

BisectRange *bisect_range_along(const Home *home, const Machine *machine, const char *list,
                                const GPtrArray *line, const char *good, const char *bad) {
  BisectRange *range = bisect_range_new(home, machine, list, NULL);
  list_extend(range->versions, line);
  range->order = order_new(g_ptr_array_ref(range->versions));
  range->good = g_strdup(good);
  range->bad = g_strdup(bad);
  return range;
}

BisectRange *bisect_range_open(const Home *home, const Machine *machine, const char *list,
                               const char *source, const char *good, const char *bad,
                               GError **error) {
  g_autoptr(BisectRange) range = bisect_range_new(home, machine, list, source);
  return gather(range, error) && read_bound(range, good, &range->good, error) &&
                 read_bound(range, bad, &range->bad, error) && cut(range, error)
             ? g_steal_pointer(&range)
             : NULL;
}

GHashTable *bisect_range_untouched(const BisectRange *range, const json_t *read_files,
                                   const char *after, const char *by) {
  g_autoptr(GPtrArray) commits = order_between(range->order, after, by);
  list_add(commits, by);
  Axis axis;
  axis_open(&axis, range->home, range->list, NULL);
  return files_read_untouched(read_files, &axis, commits);
}

gboolean bisect_range_is_installed(const BisectRange *range, const char *version) {
  return catalog_find(range->catalog, range->list, version) || !g_strcmp0(range->system, version);
}

void bisect_range_keep_current(const BisectRange *range, const char *axis, GPtrArray *cell_counts) {
  REMOVE_IF(CellCounts, counts, cell_counts,
            !list_has(range->versions, cell_version(counts->cell, axis)));
  g_autoptr(CurrentBuilds) current = current_builds_new(range->catalog, range->list);
  current_builds_filter(current, axis, cell_counts);
}

gboolean bisect_range_install(BisectRange *range, const GPtrArray *versions, GError **error) {
  g_autoptr(GPtrArray) missing = list_new();
  FOR_EACH (char, version, versions)
    if (!bisect_range_is_installed(range, version) && !list_has(range->unavailable, version))
      list_add_once(missing, version);
  if (!missing->len)
    return TRUE;
  // The versions of earlier rounds may make room for this round's.
  store_release();
  FOR_EACH (Install, install, catalog_installed(range->catalog, range->list))
    if (list_has(versions, install->version))
      store_hold(range->home, install->prefix);
  g_autoptr(GPtrArray) all = fetch_exactly(range->home, range->list, range->source, missing, error);
  if (!all)
    return FALSE;
  FOR_EACH (Fetched, fetched, all) {
    range->installs += !fetched->error && !fetched->was_present;
    if (fetched->error) {
      progress_say("cubisect: %s %s is passed over: %s", range->list, fetched->version,
                   fetched->error->message);
      list_add(range->unavailable, fetched->version);
    }
  }
  catalog_free(range->catalog);
  range->catalog = catalog_new(range->home);
  return TRUE;
}
