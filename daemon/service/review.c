#include "service/review.h"

#include "base/progress.h"
#include "base/stop.h"
#include "catalog/fetch.h"
#include "db/changes.h"
#include "db/trials.h"
#include "engine/nested_bisect.h"
#include "engine/pool_choice.h"
#include "results/triage.h"
#include "search/alert_policy.h"
#include "search/verdict_text.h"
#include "search/version_results.h"
#include "service/alerts.h"

typedef struct {
  TrialRunner *runner;
  Run *run;
  const PlanOptions *plan;
  Catalog *catalog;
  Probe *probe;
  GHashTable *commits; // variant and list -> the commits behind its boundary, in words
} Review;

// A probe on two axes that breaks along one then fails all along the other. That is one change.
static gboolean is_consequence(const Change *change, const ProbeVerdict *answer,
                               const GPtrArray *answers) {
  const Status cause = change->kind == CHANGE_FAILING ? STATUS_REGRESSED : STATUS_FIXED;
  FOR_EACH (ProbeVerdict, other, answers)
    if (!*change->by && change->kind != CHANGE_FLAKY && !strcmp(other->variant, answer->variant) &&
        strcmp(other->list, answer->list) != 0 && other->verdict->status == cause)
      return TRUE;
  return FALSE;
}

static const char *condition_of(const ProbeVerdict *answer, const char *condition) {
  return json_get_text(answer->verdict->series->conditions, condition);
}

// Whether `change` is of another driver or host compiler that is still in use beside the verdict's.
static gboolean is_of_sibling(const Change *change, const ProbeVerdict *answer,
                              const GPtrArray *answers) {
  FOR_EACH (ProbeVerdict, other, answers)
    if (other != answer && !strcmp(other->variant, answer->variant) &&
        !strcmp(other->list, answer->list) && !strcmp(condition_of(other, "arch"), change->arch) &&
        !strcmp(condition_of(other, "gpu"), change->gpu) &&
        !strcmp(condition_of(other, AXIS_DRIVER), change->driver) &&
        (strcmp(condition_of(answer, AXIS_DRIVER), change->driver) != 0 ||
         !strstr(change->conditions, condition_of(answer, "host_compiler"))))
      return TRUE;
  return FALSE;
}

// Takes out of `history` the changes of other drivers that are in use, which have histories of
// their own. Says whether the latest of those has told of the same boundary as `change`.
static gboolean remove_siblings(GPtrArray *history, const Change *change,
                                const ProbeVerdict *answer, const GPtrArray *answers) {
  gboolean told = FALSE;
  for (guint i = history->len; i-- > 0;) {
    const Change *old = history->pdata[i];
    if (!is_of_sibling(old, answer, answers))
      continue;
    if (old->weight == WEIGHT_ALERT)
      told = alert_policy_same_edge(old, change, answer->verdict->series->order);
    g_ptr_array_remove_index(history, i);
  }
  return told;
}

// Whether `version` failed in another build, or with other inputs, than the verdict has it in.
static gboolean failed_as_other_build(Db *db, const ProbeVerdict *answer, const char *version) {
  const char *axis = answer->verdict->series->axis;
  const Cell *now = NULL;
  FOR_EACH (VersionCounts, at_version, answer->verdict->series->versions)
    if (!strcmp(at_version->version, version))
      now = at_version->cells->pdata[0];
  g_autoptr(GPtrArray) cell_counts = trials_records(db, answer->row);
  FOR_EACH (CellCounts, counts, cell_counts) {
    const Cell *cell = counts->cell;
    const Tally *latest = tallies_latest(counts->tallies);
    if (!now || !latest || strcmp(cell_version(cell, axis), version) != 0 ||
        (latest->outcome != OUTCOME_FAIL && !tally_may_be_failure(latest)))
      continue;
    if (!json_says(cell->builds, axis, json_get_text(now->builds, axis)) ||
        strcmp(cell->inputs, now->inputs) != 0)
      return TRUE;
  }
  return FALSE;
}

// What `answer`, one of a probe's `answers`, has to add to its history; or NULL.
static Change *change_in(const Review *review, const ProbeVerdict *answer,
                         const GPtrArray *answers) {
  const Series *series = answer->verdict->series;
  g_autoptr(Change) change = STRUCT_NEW(
      Change, .run = review->run->id, .at = g_get_real_time(), .probe = g_strdup(answer->probe),
      .variant = g_strdup(answer->variant), .axis = g_strdup(series->axis),
      .list = g_strdup(answer->list), .gpu = g_strdup(json_get_text(series->conditions, "gpu")),
      .arch = g_strdup(json_get_text(series->conditions, "arch")),
      .driver = g_strdup(condition_of(answer, AXIS_DRIVER)), .content = g_strdup(answer->content),
      .summary = verdict_text_summary(answer->verdict),
      .conditions = verdict_text_conditions(answer->verdict));
  if (!alert_policy_classify(change, answer->verdict))
    return NULL;
  const VersionResult *open = triage_open_failure(answer->verdict);
  change->error = g_strdup(open ? open->failure->reason : "");
  g_autoptr(GPtrArray) history = changes_like(review->runner->db, change);
  const gboolean told = remove_siblings(history, change, answer, answers);
  if (!alert_policy_weigh(change, answer->verdict, history))
    return NULL;
  if ((told || is_consequence(change, answer, answers)) && !*change->withdraws)
    change->weight = WEIGHT_SILENT;
  // A version that passes since it was built anew has been fixed, and was blamed rightly.
  if (*change->withdraws && change->kind != CHANGE_FLAKY &&
      failed_as_other_build(review->runner->db, answer, change->withdraws))
    trial_set_text(&change->withdraws, "");
  return g_steal_pointer(&change);
}

static char *key_of(const ProbeVerdict *answer) {
  return g_strconcat(answer->variant, " ", answer->list, NULL);
}

static void describe_below(const BisectResult *result, GString *words) {
  FOR_EACH (BisectResult, below, result->followed) {
    g_autofree char *summary = verdict_text_summary(below->answer->verdict);
    if (below->answer->verdict->status != STATUS_INCONCLUSIVE)
      g_string_append_printf(words, "; within %s: %s", below->within, summary);
    describe_below(below, words);
  }
}

static gboolean can_bisect(const Home *home, const ProbeVerdict *answer) {
  return answer->verdict->results->len > 1 || (fetch_has_source(home, answer->list, NULL) &&
                                               answer->verdict->series->order->versions->len > 1);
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
static void bisect(Review *review, const ProbeVerdict *answer, const char *good, const char *bad) {
  const Probe *probe = review->probe;
  BisectOptions options = {.sweep.plan.variant = probe_verdict_variant(answer, probe),
                           .axis = answer->verdict->series->axis,
                           .good = good,
                           .baseline = answer->verdict->series->baseline,
                           .bad = bad,
                           .allowance = probe->kind->launched ? 0 : REVIEW_PROGRAM_BUDGET};
  pool_choose_like(review->runner, answer->verdict->series->conditions);
  progress_say("bisecting %s:%s along %s", probe->name, answer->variant, answer->list);
  g_autoptr(GError) error = NULL;
  g_autoptr(Bisection) nested =
      nested_bisect_run(review->runner, probe, &options, good ? NULL : &error);
  if (!nested && good && !stop_requested()) { // a bound may no longer be there to be had
    options.good = options.bad = options.baseline = NULL;
    nested = nested_bisect_run(review->runner, probe, &options, &error);
  }
  if (nested) {
    GString *words = g_string_new(NULL);
    describe_below(nested->results->pdata[0], words);
    g_hash_table_insert(review->commits, key_of(answer), g_string_free(words, FALSE));
    run_note(review->run, "bisected", probe->name);
  }
  after_trying(review, error);
}

// A change on every version at once has no boundary, so nothing has confirmed it yet.
static void confirm(Review *review, const ProbeVerdict *answer) {
  g_autoptr(GPtrArray) probes = list_of_one(review->probe);
  SweepOptions options = {.plan = *review->plan,
                          .resume = review->run->id,
                          .only_untried = TRUE,
                          .confirm_newest = TRUE};
  options.plan.variant = probe_verdict_variant(answer, review->probe);
  g_autoptr(GError) error = NULL;
  sweep_free(sweep_run(review->runner, review->catalog, probes, &options, &error));
  after_trying(review, error);
}

// The sweep could not confirm a side that is no longer among the versions that it tries.
static gboolean confirm_boundaries(Review *review, const ProbeVerdict *answer) {
  const Verdict *verdict = answer->verdict;
  if (verdict->doubt != DOUBT_UNCONFIRMED)
    return FALSE;
  FOR_EACH (Window, window, verdict->windows) {
    const char *const edges[][2] = {{window->last_good, window->first_bad},
                                    {window->fixed_in, window->last_bad}};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
      if (edges[i][0] && !stop_requested() &&
          (list_has(verdict->unconfirmed, edges[i][0]) ||
           list_has(verdict->unconfirmed, edges[i][1])))
        bisect(review, answer, edges[i][0], edges[i][1]);
  }
  return TRUE;
}

// Says whether the verdict may have something to be noted.
static gboolean look_into(Review *review, const ProbeVerdict *answer, const GPtrArray *answers) {
  g_autoptr(Change) change = change_in(review, answer, answers);
  if (!change || change->weight == WEIGHT_SILENT || stop_requested())
    return confirm_boundaries(review, answer) || change;
  const gboolean fix = change->kind == CHANGE_FIX;
  if (*change->by)
    bisect(review, answer, fix ? change->by : change->after, fix ? change->after : change->by);
  else if (!fix && !answer->verdict->outage && can_bisect(review->runner->home, answer))
    bisect(review, answer, NULL, NULL);
  if (!*change->by && change->weight == WEIGHT_ALERT)
    confirm(review, answer);
  return TRUE;
}

static void note(const Review *review, const ProbeVerdict *answer, Change *change) {
  g_autofree char *key = key_of(answer);
  g_autofree char *summary =
      g_strconcat(change->summary, g_hash_table_lookup(review->commits, key), NULL);
  trial_set_text(&change->summary, summary);
  if (!*change->by && !*change->withdraws && change->weight == WEIGHT_ALERT &&
      verdict_unconfirmed_newest(answer->verdict))
    change->weight = WEIGHT_NEWS;
  changes_add(review->runner->db, change);
  if (change->weight == WEIGHT_ALERT)
    alerts_queue_change(review->runner->db, review->runner->home, change);
  if (change->weight != WEIGHT_SILENT)
    progress_say("%s: %s:%s, %s: %s", change_kind_names[change->kind], change->probe,
                 change->variant, change->list, change->summary);
}

// `answers` are those of one probe.
static gboolean note_all(const Review *review, const GPtrArray *answers, GError **error) {
  Db *db = review->runner->db;
  db_begin(db);
  FOR_EACH (ProbeVerdict, answer, answers) {
    g_autoptr(Change) change = change_in(review, answer, answers);
    if (change)
      note(review, answer, change);
  }
  runs_save(db, review->run);
  return db_commit(db, error);
}

static gboolean review_probe(Review *review, GError **error) {
  Db *db = review->runner->db;
  g_autoptr(GPtrArray) before = verdict_query_plain(
      db, review->runner->home, &(VerdictQuery){.as_written = TRUE}, review->probe);
  gboolean changed = FALSE;
  FOR_EACH (ProbeVerdict, answer, before)
    changed |= look_into(review, answer, before);
  if (stop_requested())
    return error_set(error, "stopped");
  if (!changed || !probe_unchanged(review->probe))
    return db_check(db, error);
  g_autoptr(GPtrArray) after = verdict_query_plain(
      db, review->runner->home, &(VerdictQuery){.as_written = TRUE}, review->probe);
  return note_all(review, after, error);
}

gboolean review_probes(TrialRunner *runner, Run *run, const GPtrArray *probes,
                       const PlanOptions *plan, GError **error) {
  g_autoptr(GHashTable) commits = TABLE_OF(g_free);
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

gboolean review_imported(TrialRunner *runner, Run *run, GError **error) {
  g_autoptr(GHashTable) commits = TABLE_OF(g_free);
  const Review review = {.runner = runner, .run = run, .commits = commits};
  g_autoptr(GPtrArray) all = verdict_query_imported(runner->db, runner->home);
  REMOVE_IF(ProbeVerdict, answer, all, !answer->verdict->results->len);
  g_autoptr(GPtrArray) of_probe = g_ptr_array_new();
  for (guint i = 0; i < all->len; i++) {
    const ProbeVerdict *answer = all->pdata[i];
    g_ptr_array_add(of_probe, all->pdata[i]);
    if (i + 1 < all->len && !strcmp(((ProbeVerdict *)all->pdata[i + 1])->probe, answer->probe))
      continue;
    if (!note_all(&review, of_probe, error))
      return FALSE;
    g_ptr_array_set_size(of_probe, 0);
  }
  return db_check(runner->db, error);
}
