#include "service/review.h"

#include "base/error.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/stop.h"
#include "catalog/fetch.h"
#include "db/changes.h"
#include "db/trials.h"
#include "engine/nested_bisect.h"
#include "engine/pool_choice.h"
#include "search/alert_policy.h"
#include "search/verdict_text.h"
#include "search/version_results.h"
#include "service/alerts.h"

#include <string.h>

typedef struct {
  TrialRunner *runner;
  Run *run;
  const PlanOptions *plan;
  Catalog *catalog;
  Probe *probe;
  GHashTable *commits; // Entry's variant and axis -> what lies below its edge, in words
} Review;

// A probe on two axes that breaks along one then fails all along the other. That is one change.
static gboolean is_echo(const Change *change, const ProbeVerdict *entry, const GPtrArray *entries) {
  const Status cause = change->kind == CHANGE_FAILING ? STATUS_REGRESSED : STATUS_FIXED;
  FOR_EACH (ProbeVerdict, other, entries)
    if (!*change->by && change->kind != CHANGE_FLAKY && !strcmp(other->variant, entry->variant) &&
        strcmp(other->list, entry->list) != 0 && other->verdict->status == cause)
      return TRUE;
  return FALSE;
}

static const char *condition_of(const ProbeVerdict *entry, const char *condition) {
  return json_get_text(entry->verdict->series->conditions, condition);
}

// Whether `change` is of another driver that is still in use beside the entry's.
static gboolean is_of_sibling(const Change *change, const ProbeVerdict *entry,
                              const GPtrArray *entries) {
  FOR_EACH (ProbeVerdict, other, entries)
    if (other != entry && !strcmp(other->variant, entry->variant) &&
        !strcmp(other->list, entry->list) && !strcmp(condition_of(other, "arch"), change->arch) &&
        !strcmp(condition_of(other, "gpu"), change->gpu) &&
        !strcmp(condition_of(other, AXIS_DRIVER), change->driver))
      return TRUE;
  return FALSE;
}

// Takes out of `history` the changes of other drivers that are in use, which have histories of
// their own. Says whether the latest of those has told of the same edge as `change`.
static gboolean remove_siblings(GPtrArray *history, const Change *change, const ProbeVerdict *entry,
                                const GPtrArray *entries) {
  gboolean told = FALSE;
  for (guint i = history->len; i-- > 0;) {
    const Change *old = history->pdata[i];
    if (!is_of_sibling(old, entry, entries))
      continue;
    if (old->weight == WEIGHT_ALERT)
      told = alert_policy_same_edge(old, change, entry->verdict->series->order);
    g_ptr_array_remove_index(history, i);
  }
  return told;
}

// Whether `version` failed in another build, or with other inputs, than the entry has it in.
static gboolean failed_as_other_build(Db *db, const ProbeVerdict *entry, const char *version) {
  const char *axis = entry->verdict->series->axis;
  const Cell *now = NULL;
  FOR_EACH (VersionCounts, point, entry->verdict->series->points)
    if (!strcmp(point->version, version))
      now = point->cells->pdata[0];
  g_autoptr(GPtrArray) records = trials_records(db, entry->row);
  FOR_EACH (CellCounts, record, records) {
    const Cell *cell = record->cell;
    const Tally *latest = tallies_latest(record->tallies);
    if (!now || !latest || strcmp(cell_version(cell, axis), version) != 0 ||
        (latest->outcome != OUTCOME_FAIL && !tally_may_be_failure(latest)))
      continue;
    if (!json_says(cell->builds, axis, json_get_text(now->builds, axis)) ||
        strcmp(cell->inputs, now->inputs) != 0)
      return TRUE;
  }
  return FALSE;
}

// What `entry`, one of a probe's `entries`, has to add to its history; or NULL.
static Change *change_in(const Review *review, const ProbeVerdict *entry,
                         const GPtrArray *entries) {
  const Series *series = entry->verdict->series;
  g_autoptr(Change) change = g_new0(Change, 1);
  *change = (Change){.run = review->run->id,
                     .at = g_get_real_time(),
                     .probe = g_strdup(entry->probe),
                     .variant = g_strdup(entry->variant),
                     .axis = g_strdup(series->axis),
                     .list = g_strdup(entry->list),
                     .gpu = g_strdup(json_get_text(series->conditions, "gpu")),
                     .arch = g_strdup(json_get_text(series->conditions, "arch")),
                     .driver = g_strdup(condition_of(entry, AXIS_DRIVER)),
                     .content = g_strdup(entry->content),
                     .summary = verdict_text_summary(entry->verdict),
                     .conditions = verdict_text_conditions(entry->verdict)};
  if (!alert_policy_classify(change, entry->verdict))
    return NULL;
  g_autoptr(GPtrArray) history = changes_like(review->runner->db, change);
  const gboolean told = remove_siblings(history, change, entry, entries);
  if (!alert_policy_weigh(change, entry->verdict, history))
    return NULL;
  if ((told || is_echo(change, entry, entries)) && !*change->withdraws)
    change->weight = WEIGHT_SILENT;
  // A version that passes since it was built anew has been fixed, and was blamed rightly.
  if (*change->withdraws && change->kind != CHANGE_FLAKY &&
      failed_as_other_build(review->runner->db, entry, change->withdraws))
    trial_set_text(&change->withdraws, "");
  return g_steal_pointer(&change);
}

static char *key_of(const ProbeVerdict *entry) {
  return g_strconcat(entry->variant, " ", entry->list, NULL);
}

static void describe_below(const BisectResult *finding, GString *words) {
  FOR_EACH (BisectResult, below, finding->followed) {
    g_autofree char *summary = verdict_text_summary(below->entry->verdict);
    if (below->entry->verdict->status != STATUS_INCONCLUSIVE)
      g_string_append_printf(words, "; within %s: %s", below->within, summary);
    describe_below(below, words);
  }
}

static gboolean can_bisect(const Home *home, const ProbeVerdict *entry) {
  return entry->verdict->results->len > 1 || (fetch_has_source(home, entry->list, NULL) &&
                                              entry->verdict->series->order->versions->len > 1);
}

// Versions may have come and gone.
static void after_trying(Review *review, const GError *error) {
  catalog_free(review->catalog);
  review->catalog = catalog_new(review->runner->home);
  if (!error || stop_requested())
    return;
  g_autofree char *problem =
      g_strdup_printf("cannot look into %s: %s", review->probe->name, error->message);
  progress_say("cubisect: %s", problem);
  run_note(review->run, "problems", problem);
}

// The bounds may be NULL.
static void bisect(Review *review, const ProbeVerdict *entry, const char *good, const char *bad) {
  const Probe *probe = review->probe;
  BisectOptions options = {.sweep.plan.variant = probe_verdict_variant(entry, probe),
                           .axis = entry->verdict->series->axis,
                           .good = good,
                           .bad = bad,
                           .allowance = probe->kind->launched ? 0 : REVIEW_PROGRAM_BUDGET};
  pool_choose_like(review->runner, entry->verdict->series->conditions);
  progress_say("bisecting %s:%s along %s", probe->name, entry->variant, entry->list);
  g_autoptr(GError) error = NULL;
  g_autoptr(NestedBisection) nested =
      nested_bisect_run(review->runner, probe, &options, good ? NULL : &error);
  if (!nested && good && !stop_requested()) { // a bound may no longer be there to be had
    options.good = options.bad = NULL;
    nested = nested_bisect_run(review->runner, probe, &options, &error);
  }
  if (nested) {
    GString *words = g_string_new(NULL);
    describe_below(nested->findings->pdata[0], words);
    g_hash_table_insert(review->commits, key_of(entry), g_string_free(words, FALSE));
    run_note(review->run, "bisected", probe->name);
  }
  after_trying(review, error);
}

// A change on every version at once has no boundary, so nothing has confirmed it yet.
static void confirm(Review *review, const ProbeVerdict *entry) {
  g_autoptr(GPtrArray) probes = g_ptr_array_new();
  g_ptr_array_add(probes, review->probe);
  SweepOptions options = {.plan = *review->plan,
                          .resume = review->run->id,
                          .only_untried = TRUE,
                          .confirm_newest = TRUE};
  options.plan.variant = probe_verdict_variant(entry, review->probe);
  g_autoptr(GError) error = NULL;
  sweep_free(sweep_run(review->runner, review->catalog, probes, &options, &error));
  after_trying(review, error);
}

// The sweep could not confirm a side that is no longer among the versions that it tries.
static gboolean settle_edges(Review *review, const ProbeVerdict *entry) {
  const Verdict *verdict = entry->verdict;
  if (verdict->doubt != DOUBT_UNCONFIRMED)
    return FALSE;
  FOR_EACH (Window, window, verdict->windows) {
    const char *const edges[][2] = {{window->last_good, window->first_bad},
                                    {window->fixed_in, window->last_bad}};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
      if (edges[i][0] && !stop_requested() &&
          (list_has(verdict->unconfirmed, edges[i][0]) ||
           list_has(verdict->unconfirmed, edges[i][1])))
        bisect(review, entry, edges[i][0], edges[i][1]);
  }
  return TRUE;
}

// Says whether the entry may have something to be noted.
static gboolean look_into(Review *review, const ProbeVerdict *entry, const GPtrArray *entries) {
  g_autoptr(Change) change = change_in(review, entry, entries);
  if (!change || change->weight == WEIGHT_SILENT || stop_requested())
    return settle_edges(review, entry) || change;
  const gboolean fix = change->kind == CHANGE_FIX;
  if (*change->by)
    bisect(review, entry, fix ? change->by : change->after, fix ? change->after : change->by);
  else if (!fix && !entry->verdict->outage && can_bisect(review->runner->home, entry))
    bisect(review, entry, NULL, NULL);
  if (!*change->by && change->weight == WEIGHT_ALERT)
    confirm(review, entry);
  return TRUE;
}

static void note(const Review *review, const ProbeVerdict *entry, Change *change) {
  g_autofree char *key = key_of(entry);
  g_autofree char *summary =
      g_strconcat(change->summary, g_hash_table_lookup(review->commits, key), NULL);
  trial_set_text(&change->summary, summary);
  if (!*change->by && !*change->withdraws && change->weight == WEIGHT_ALERT &&
      verdict_unconfirmed_newest(entry->verdict))
    change->weight = WEIGHT_NEWS;
  changes_add(review->runner->db, change);
  if (change->weight == WEIGHT_ALERT)
    alerts_queue_change(review->runner->db, review->runner->home->config, change);
  if (change->weight != WEIGHT_SILENT)
    progress_say("%s: %s:%s, %s: %s", change_kind_names[change->kind], change->probe,
                 change->variant, change->list, change->summary);
}

static gboolean review_probe(Review *review, GError **error) {
  Db *db = review->runner->db;
  g_autoptr(GPtrArray) before = verdict_query_plain(
      db, review->runner->home, &(VerdictQuery){.as_written = TRUE}, review->probe);
  gboolean changed = FALSE;
  FOR_EACH (ProbeVerdict, entry, before)
    changed |= look_into(review, entry, before);
  if (stop_requested())
    return error_set(error, "stopped");
  if (!changed || !probe_unchanged(review->probe))
    return db_check(db, error);
  g_autoptr(GPtrArray) after = verdict_query_plain(
      db, review->runner->home, &(VerdictQuery){.as_written = TRUE}, review->probe);
  db_begin(db);
  FOR_EACH (ProbeVerdict, entry, after) {
    g_autoptr(Change) change = change_in(review, entry, after);
    if (change)
      note(review, entry, change);
  }
  runs_save(db, review->run);
  return db_commit(db, error);
}

gboolean review_probes(TrialRunner *runner, Run *run, const GPtrArray *probes,
                       const PlanOptions *plan, GError **error) {
  g_autoptr(GHashTable) commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  Review review = {runner, run, plan, catalog_new(runner->home), NULL, commits};
  gboolean going = TRUE;
  for (guint i = 0; going && i < probes->len; i++) {
    review.probe = probes->pdata[i];
    g_hash_table_remove_all(commits);
    going = review_probe(&review, error);
  }
  catalog_free(review.catalog);
  return going;
}
