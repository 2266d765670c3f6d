// Derives a verdict from one series: counts each version as good or bad, finds the windows of bad
// versions, and then looks for a reason to doubt them.
//
// Only passes and target failures are evidence. Any doubt makes the status inconclusive, and the
// series is never changed, so the same trials always give the same verdict.
#include "search/verdict.h"

#include "search/confirmation.h"
#include "search/flaky_background.h"
#include "search/output_change.h"
#include "search/posterior.h"
#include "search/slowdown_doubts.h"
#include "search/version_results.h"

#define SURE_ENOUGH 0.95 // needed when every version always came out the same

const char *const status_names[] = {"good",    "bad",          "regressed", "fixed",
                                    "changed", "inconclusive", NULL};
const char *const doubt_names[] = {
    "",      "no-evidence", "waiting", "unlike-conditions", "unconfirmed", "flaky",  "noise",
    "order", "errors",      "slope",   "baseline",          "bounds",      "budget", "stalled",
    NULL};
const char *const counts_as_names[] = {"good",  "bad",     "failed-differently", "skipped",
                                       "error", "waiting", "unsettled",          NULL};

Count version_result_count(const VersionResult *result) {
  if (result->output_differs)
    return (Count){0, result->passes};
  return (Count){result->passes, result->failures};
}

static gboolean any(const Verdict *verdict, guint counts_as_bits) {
  FOR_EACH (VersionResult, result, verdict->results)
    if (counts_as_bits & COUNTS_AS_BIT(result->counts_as))
      return TRUE;
  return FALSE;
}

static gboolean has_sure_boundary(const Verdict *verdict) {
  return verdict->confidence >= VERDICT_SURE && any(verdict, COUNTS_AS_BIT(COUNTS_AS_GOOD)) &&
         any(verdict, COUNTS_AS_BIT(COUNTS_AS_BAD));
}

// Where no version both passed and failed, the outcomes are taken as they are and only weighed.
static void weigh(Verdict *verdict, const GPtrArray *tested) {
  g_autofree Count *counts = g_new0(Count, tested->len);
  g_autofree gboolean *bad = g_new0(gboolean, tested->len);
  for (guint i = 0; i < tested->len; i++) {
    counts[i] = version_result_count(tested->pdata[i]);
    bad[i] = counts[i].failures > 0;
    verdict->flaky |= counts[i].passes && counts[i].failures;
  }
  if (verdict->flaky)
    posterior_best(counts, tested->len, verdict->prior, bad);
  verdict->confidence = posterior_of(counts, tested->len, verdict->prior, bad);
  for (guint i = 0; i < tested->len; i++)
    ((VersionResult *)tested->pdata[i])->counts_as = bad[i] ? COUNTS_AS_BAD : COUNTS_AS_GOOD;
  if (verdict->flaky && !has_sure_boundary(verdict))
    flaky_background_separate(verdict, tested);
}

static void window_free(Window *window) {
  UNREF_LISTS(window->untested_before, window->untested_after, window->signatures);
  g_free(window);
}

static gboolean lies_between(const Order *order, const char *version, const char *low,
                             const char *high) {
  return order_compare(order, low, version) < 0 && order_compare(order, version, high) < 0;
}

static GPtrArray *gap_between(const Series *series, const char *low, const char *high) {
  if (!low || !high)
    return list_new();
  GPtrArray *gap = order_between(series->order, low, high);
  const GPtrArray *const tried[] = {series->versions, series->elsewhere};
  for (size_t i = 0; i < G_N_ELEMENTS(tried); i++)
    FOR_EACH (VersionCounts, version_counts, tried[i])
      if (!order_has(series->order, version_counts->version) &&
          lies_between(series->order, version_counts->version, low, high))
        list_add(gap, version_counts->version);
  order_sort(series->order, gap);
  return gap;
}

// Beyond the known versions there may be others that we have never heard of.
static gboolean adjacent(const Series *series, const GPtrArray *gap, const char *low,
                         const char *high) {
  return low && high && !gap->len && order_has(series->order, low) &&
         order_has(series->order, high);
}

static const VersionResult *at(const GPtrArray *tested, guint index) {
  return tested->pdata[index];
}

// The window of the bad versions from `first` up to, but not including, `end`.
static Window *window_of(const Series *series, const GPtrArray *tested, guint first, guint end) {
  Window *window =
      STRUCT_NEW(Window, .last_good = first ? at(tested, first - 1)->version : NULL,
                 .first_bad = first ? at(tested, first)->version : NULL,
                 .oldest_bad = at(tested, first)->version, .last_bad = at(tested, end - 1)->version,
                 .fixed_in = end < tested->len ? at(tested, end)->version : NULL,
                 .signatures = g_ptr_array_new());
  window->untested_before = gap_between(series, window->last_good, window->first_bad);
  window->untested_after = gap_between(series, window->last_bad, window->fixed_in);
  window->exact_before =
      adjacent(series, window->untested_before, window->last_good, window->first_bad);
  window->exact_after =
      adjacent(series, window->untested_after, window->last_bad, window->fixed_in);
  const char *signature = NULL;
  for (guint i = first; i < end; i++) {
    const Tally *failure = at(tested, i)->failure;
    if (failure && !(signature && signatures_agree(failure->signature, signature))) {
      signature = failure->signature;
      g_ptr_array_add(window->signatures, tested->pdata[i]);
    }
  }
  return window;
}

static void find_windows(Verdict *verdict, const GPtrArray *tested) {
  for (guint first = 0; first < tested->len; first++) {
    guint end = first;
    while (end < tested->len && at(tested, end)->counts_as == COUNTS_AS_BAD)
      end++;
    if (end > first)
      g_ptr_array_add(verdict->windows, window_of(verdict->series, tested, first, end));
    first = end;
  }
}

// A version whose outcome under other conditions contradicts "never fails" or "never passes".
static const char *contradicted_elsewhere(const Verdict *verdict, gboolean has_symptom) {
  FOR_EACH (VersionCounts, version_counts, verdict->series->elsewhere) {
    const Tally *latest = tallies_latest(version_counts->tallies);
    if (verdict->windows->len
            ? latest->outcome == OUTCOME_PASS
            : latest->outcome == OUTCOME_FAIL && (latest->symptom || !has_symptom))
      return version_counts->version;
  }
  return NULL;
}

// Nobody knows whose doing an error is, so it must not leave an older pass as the last word.
static gboolean errs_after_last_pass(const Verdict *verdict) {
  gboolean errs = FALSE;
  for (guint i = verdict->results->len; i-- > 0;) {
    const VersionResult *result = verdict->results->pdata[i];
    if (COUNTS_AS_TESTED & COUNTS_AS_BIT(result->counts_as))
      return errs && result->counts_as == COUNTS_AS_GOOD;
    errs |= result->counts_as == COUNTS_AS_ERROR;
  }
  return FALSE;
}

static Doubt doubt_of(Verdict *verdict, const GPtrArray *tested, gboolean has_symptom) {
  const gboolean has_good = any(verdict, COUNTS_AS_BIT(COUNTS_AS_GOOD));
  const gboolean has_bad = verdict->windows->len > 0;
  const gboolean all_confirmed = !verdict->unconfirmed->len;
  if (!has_good && any(verdict, COUNTS_AS_BIT(COUNTS_AS_WAITING)))
    return DOUBT_WAITING;
  if (!tested->len)
    return DOUBT_NO_EVIDENCE;
  if (has_good && has_bad && (verdict->series->order->is_guessed || verdict->series->lacks_order))
    return DOUBT_ORDER;
  if (errs_after_last_pass(verdict))
    return DOUBT_ERRORS;
  if (all_confirmed && confirmation_within_noise(tested))
    return DOUBT_NOISE;
  if (verdict->flaky && (verdict->confidence < VERDICT_SURE || !has_bad))
    return DOUBT_FLAKY;
  if (!all_confirmed)
    return DOUBT_UNCONFIRMED;
  if (has_good && has_bad)
    return verdict->confidence < SURE_ENOUGH ? DOUBT_FLAKY : DOUBT_NONE;
  verdict->unlike = contradicted_elsewhere(verdict, has_symptom);
  return verdict->unlike ? DOUBT_UNLIKE : DOUBT_NONE;
}

static Status status_of(const Verdict *verdict) {
  if (verdict->doubt != DOUBT_NONE)
    return STATUS_INCONCLUSIVE;
  if (!verdict->windows->len)
    return STATUS_GOOD;
  if (verdict->output_differs)
    return STATUS_CHANGED;
  if (((Window *)verdict->windows->pdata[verdict->windows->len - 1])->fixed_in)
    return STATUS_FIXED;
  return any(verdict, COUNTS_AS_BIT(COUNTS_AS_GOOD)) ? STATUS_REGRESSED : STATUS_BAD;
}

static void judge(Verdict *verdict, const GPtrArray *tested, gboolean has_symptom,
                  const TrialLookup *lookup) {
  verdict->flaky = FALSE;
  g_ptr_array_set_size(verdict->windows, 0);
  if (tested->len)
    weigh(verdict, tested);
  find_windows(verdict, tested);
  confirmation_check(verdict, tested, lookup);
  const Doubt of_ratios =
      verdict->series->baseline ? slowdown_doubts_check(verdict, tested) : DOUBT_NONE;
  verdict->doubt = doubt_of(verdict, tested, has_symptom);
  // On a slope, the version nearest to the threshold may come out either way.
  if (of_ratios && (verdict->doubt == DOUBT_NONE || verdict->doubt == DOUBT_FLAKY))
    verdict->doubt = of_ratios;
  verdict->status = status_of(verdict);
}

// Where the last versions that pass begin, if the newest ones never pass and were tried in the
// latest run; else 0. Some versions before the boundary are kept, to show how flaky the probe is.
static guint start_of_recent(const Verdict *verdict, const GPtrArray *tested) {
  guint start = tested->len;
  while (start && !at(tested, start - 1)->passes)
    start--;
  if (!start || start == tested->len || !at(tested, start)->in_latest_run)
    return 0;
  while (start && at(tested, start - 1)->passes && at(tested, start - 1)->in_latest_run)
    start--;
  return verdict->output_differs ? 0 : start;
}

// Nightly runs move on from old versions, and a doubt about those must not hide a new regression.
static void judge_recent(Verdict *verdict, const GPtrArray *tested, gboolean has_symptom,
                         const TrialLookup *lookup) {
  const gboolean in_doubt = verdict->doubt == DOUBT_FLAKY || verdict->doubt == DOUBT_UNCONFIRMED ||
                            (verdict->status == STATUS_BAD && verdict->flaky);
  const guint start = in_doubt ? start_of_recent(verdict, tested) : 0;
  if (!start)
    return;
  g_autoptr(GPtrArray) recent = g_ptr_array_new();
  for (guint i = 0; i < tested->len; i++) {
    VersionResult *result = tested->pdata[i];
    result->counts_as = COUNTS_AS_UNSETTLED;
    if (i >= start)
      g_ptr_array_add(recent, result);
  }
  g_ptr_array_set_size(verdict->unconfirmed, 0);
  judge(verdict, recent, has_symptom, lookup);
  const Window *window = verdict->windows->len == 1 ? verdict->windows->pdata[0] : NULL;
  if (verdict->status == STATUS_REGRESSED && window &&
      !verdict_result(verdict, window->first_bad)->passes)
    return;
  // The trials that either view wants stay wanted.
  g_ptr_array_set_size(verdict->unconfirmed, 0);
  judge(verdict, tested, has_symptom, lookup);
}

Verdict *verdict_decide(Series *series, gboolean has_symptom, const char *bad,
                        const TrialLookup *lookup) {
  Verdict *verdict = STRUCT_NEW(
      Verdict, .series = series, .texts = list_new(), .results = LIST_OF(version_result_free),
      .windows = LIST_OF(window_free), .wanted = list_new(), .unconfirmed = list_new());
  if (series->baseline)
    has_symptom = slowdown_doubts_is_target(series, bad);
  version_results_count(verdict, has_symptom, bad);
  g_autoptr(GPtrArray) tested = g_ptr_array_new();
  FOR_EACH (VersionResult, result, verdict->results) {
    if (result->passes || result->failures)
      g_ptr_array_add(tested, result);
  }
  // A symptom says what the failure is, so then other output does not matter. Nor do printed times.
  if (!has_symptom && !series->baseline)
    output_change_find(verdict, tested, bad, lookup);
  judge(verdict, tested, has_symptom, lookup);
  if (!bad)
    judge_recent(verdict, tested, has_symptom, lookup);
  return verdict;
}

void verdict_free(Verdict *verdict) {
  if (!verdict)
    return;
  series_free(verdict->series);
  UNREF_LISTS(verdict->results, verdict->texts, verdict->windows, verdict->wanted,
              verdict->unconfirmed);
  g_free(verdict);
}

GPtrArray *verdict_versions(const Verdict *verdict, guint counts_as_bits) {
  GPtrArray *versions = list_new();
  FOR_EACH (VersionResult, result, verdict->results)
    if (counts_as_bits & COUNTS_AS_BIT(result->counts_as))
      list_add(versions, result->version);
  return versions;
}

const char *verdict_unconfirmed_newest(const Verdict *verdict) {
  const VersionResult *newest = NULL;
  FOR_EACH (VersionResult, result, verdict->results)
    newest = COUNTS_AS_TESTED & COUNTS_AS_BIT(result->counts_as) ? result : newest;
  return newest && !confirmation_is_repeated(newest) ? newest->version : NULL;
}

const VersionResult *verdict_result(const Verdict *verdict, const char *version) {
  FOR_EACH (VersionResult, result, verdict->results)
    if (!strcmp(result->version, version))
      return result;
  return NULL;
}
