#include "search/verdict.h"

#include "base/list.h"
#include "search/odds.h"

#include <string.h>

#define SURE_ENOUGH 0.95 // needed when every version always came out the same
enum { MOST_CONFIRMATIONS = 8 };

const char *const status_names[] = {"good", "bad", "regressed", "fixed", "inconclusive", NULL};
const char *const doubt_names[] = {
    "",      "no-evidence", "waiting", "unlike-conditions", "unconfirmed", "flaky", "noise",
    "order", "bounds",      "budget",  "stalled",           NULL};
const char *const standing_names[] = {"good",    "bad", "failed-differently", "skipped", "error",
                                      "waiting", NULL};

// The failure that is hunted: the symptom, or else any at this stage.
typedef struct {
  gboolean by_symptom;
  Stage stage;
} Hunt;

static gboolean hunted(const Hunt *hunt, const Tally *tally) {
  return tally->outcome == OUTCOME_FAIL &&
         (hunt->by_symptom ? tally->symptom : tally->stage == hunt->stage);
}

// The stage is the one at which `bad`, or else the newest failing version, last failed.
static Hunt hunt_of(const Series *series, gboolean has_symptom, const char *bad) {
  Hunt hunt = {.by_symptom = has_symptom, .stage = STAGE_COMPILE};
  const Tally *newest = NULL;
  FOR_EACH (Point, point, series->points) {
    const Tally *last = NULL;
    FOR_EACH (Tally, tally, point->tallies) {
      hunt.stage = MAX(hunt.stage, tally->stage);
      if (tally->outcome == OUTCOME_FAIL && (tally->symptom || !has_symptom) &&
          (!last || tally->run > last->run ||
           (tally->run == last->run && tally->stage > last->stage)))
        last = tally;
    }
    newest = last ? last : newest;
    if (last && !g_strcmp0(point->version, bad))
      break;
  }
  if (newest)
    hunt.stage = newest->stage;
  return hunt;
}

static Reading *read_point(const Point *point, const Hunt *hunt) {
  static const Standing by_outcome[] = {[OUTCOME_WAITING] = STANDING_WAITING,
                                        [OUTCOME_PASS] = STANDING_GOOD,
                                        [OUTCOME_FAIL] = STANDING_DIFFERENT,
                                        [OUTCOME_SKIP] = STANDING_SKIPPED,
                                        [OUTCOME_ERROR] = STANDING_ERROR};
  Reading *reading = g_new0(Reading, 1);
  *reading = (Reading){.version = point->version,
                       .latest = tallies_latest(point->tallies),
                       .limit = point->limit,
                       .measured = point->measured};
  FOR_EACH (Tally, tally, point->tallies) {
    if (tally->outcome == OUTCOME_PASS) {
      reading->passes += tally->count;
      reading->passes_alone += tally->alone;
    } else if (hunted(hunt, tally)) {
      reading->failures += tally->count;
      reading->failures_alone += tally->alone;
      if (!reading->failure || tally->run > reading->failure->run)
        reading->failure = tally;
    }
  }
  reading->standing = reading->failures ? STANDING_BAD
                      : reading->passes ? STANDING_GOOD
                                        : by_outcome[reading->latest->outcome];
  return reading;
}

// Where no version both passed and failed, the outcomes are taken as they are and only weighed.
static void weigh(Verdict *verdict, const GPtrArray *tested, Stage stage) {
  g_autofree Count *counts = g_new0(Count, tested->len);
  g_autofree gboolean *bad = g_new0(gboolean, tested->len);
  for (guint i = 0; i < tested->len; i++) {
    const Reading *reading = tested->pdata[i];
    counts[i] = (Count){reading->passes, reading->failures};
    bad[i] = reading->failures > 0;
    verdict->flaky |= reading->passes && reading->failures;
  }
  if (verdict->flaky)
    odds_best(counts, tested->len, stage, bad);
  verdict->confidence = odds_of(counts, tested->len, stage, bad);
  for (guint i = 0; i < tested->len; i++)
    ((Reading *)tested->pdata[i])->standing = bad[i] ? STANDING_BAD : STANDING_GOOD;
}

static void window_free(Window *window) {
  g_ptr_array_unref(window->untested_before);
  g_ptr_array_unref(window->untested_after);
  g_ptr_array_unref(window->signatures);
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
  const GPtrArray *const tried[] = {series->points, series->elsewhere};
  for (size_t i = 0; i < G_N_ELEMENTS(tried); i++)
    FOR_EACH (Point, point, tried[i])
      if (!order_has(series->order, point->version) &&
          lies_between(series->order, point->version, low, high))
        list_add(gap, point->version);
  order_sort(series->order, gap);
  return gap;
}

// Beyond the known versions there may be others that we have never heard of.
static gboolean adjacent(const Series *series, const GPtrArray *gap, const char *low,
                         const char *high) {
  return low && high && !gap->len && order_has(series->order, low) &&
         order_has(series->order, high);
}

static const Reading *at(const GPtrArray *tested, guint index) { return tested->pdata[index]; }

// The window of the bad readings from `first` up to, but not including, `end`.
static Window *window_of(const Series *series, const GPtrArray *tested, guint first, guint end) {
  Window *window = g_new0(Window, 1);
  *window = (Window){.last_good = first ? at(tested, first - 1)->version : NULL,
                     .first_bad = first ? at(tested, first)->version : NULL,
                     .oldest_bad = at(tested, first)->version,
                     .last_bad = at(tested, end - 1)->version,
                     .fixed_in = end < tested->len ? at(tested, end)->version : NULL,
                     .signatures = g_ptr_array_new()};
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
    while (end < tested->len && at(tested, end)->standing == STANDING_BAD)
      end++;
    if (end > first)
      g_ptr_array_add(verdict->windows, window_of(verdict->series, tested, first, end));
    first = end;
  }
}

static gboolean confirmed(const Reading *reading) {
  const int alone =
      reading->standing == STANDING_BAD ? reading->failures_alone : reading->passes_alone;
  return alone > 0 && reading->passes + reading->failures > 1;
}

// Whether two neighbours are on either side of a limit with values that only noise may set apart.
static gboolean within_noise(const Reading *a, const Reading *b) {
  const Reading *bad = a->standing == STANDING_BAD ? a : b, *good = bad == a ? b : a;
  return a->standing != b->standing && bad->failure && bad->failure->kind == KIND_LIMIT &&
         bad->measured.count && good->measured.count &&
         !spread_above(&bad->measured, &good->measured);
}

static gboolean is_noisy(const GPtrArray *tested, guint i) {
  return (i && within_noise(at(tested, i - 1), at(tested, i))) ||
         (i + 1 < tested->len && within_noise(at(tested, i), at(tested, i + 1)));
}

// Notes which sides of boundaries want another trial, and says whether all are confirmed.
static gboolean check_boundaries(Verdict *verdict, const GPtrArray *tested) {

  for (guint i = 0; i < tested->len; i++) {
    const Reading *reading = at(tested, i);
    const gboolean on_edge =
        (i && at(tested, i - 1)->standing != reading->standing) ||
        (i + 1 < tested->len && at(tested, i + 1)->standing != reading->standing);
    if (!on_edge)
      continue;
    const gboolean settled =
        confirmed(reading) && (!is_noisy(tested, i) || reading->measured.count >= SPREAD_ENOUGH);
    if (!settled)
      list_add(verdict->unconfirmed, reading->version);
    // While a failure has been steady, only more of it can show that it is not chance.
    const gboolean unsure =
        verdict->confidence < VERDICT_SURE && (verdict->flaky || reading->failures);
    if ((!settled || unsure) &&
        reading->passes_alone + reading->failures_alone < MOST_CONFIRMATIONS)
      list_add(verdict->wanted, reading->version);
  }
  return !verdict->unconfirmed->len;
}

// A version whose outcome under other conditions contradicts "never fails" or "never passes".
static const char *contradicted_elsewhere(const Verdict *verdict, gboolean has_symptom) {
  FOR_EACH (Point, point, verdict->series->elsewhere) {
    const Tally *latest = tallies_latest(point->tallies);
    if (verdict->windows->len
            ? latest->outcome == OUTCOME_PASS
            : latest->outcome == OUTCOME_FAIL && (latest->symptom || !has_symptom))
      return point->version;
  }
  return NULL;
}

static gboolean any(const Verdict *verdict, guint standings) {
  FOR_EACH (Reading, reading, verdict->readings)
    if (standings & STANDING_BIT(reading->standing))
      return TRUE;
  return FALSE;
}

static Doubt doubt_of(Verdict *verdict, const GPtrArray *tested, gboolean has_symptom) {
  const gboolean has_good = any(verdict, STANDING_BIT(STANDING_GOOD));
  const gboolean has_bad = verdict->windows->len > 0;
  const gboolean all_confirmed = check_boundaries(verdict, tested);
  if (!has_good && any(verdict, STANDING_BIT(STANDING_WAITING)))
    return DOUBT_WAITING;
  if (!tested->len)
    return DOUBT_NO_EVIDENCE;
  if (has_good && has_bad && verdict->series->order->is_guessed)
    return DOUBT_ORDER;
  for (guint i = 0; i < tested->len && all_confirmed; i++)
    if (is_noisy(tested, i))
      return DOUBT_NOISE;
  if (verdict->flaky && (verdict->confidence < VERDICT_SURE || !has_bad))
    return DOUBT_FLAKY;
  if (has_good && has_bad)
    return !all_confirmed                      ? DOUBT_UNCONFIRMED
           : verdict->confidence < SURE_ENOUGH ? DOUBT_FLAKY
                                               : DOUBT_NONE;
  verdict->unlike = contradicted_elsewhere(verdict, has_symptom);
  return verdict->unlike ? DOUBT_UNLIKE : DOUBT_NONE;
}

static Status status_of(const Verdict *verdict) {
  if (verdict->doubt != DOUBT_NONE)
    return STATUS_INCONCLUSIVE;
  if (!verdict->windows->len)
    return STATUS_GOOD;
  if (((Window *)verdict->windows->pdata[verdict->windows->len - 1])->fixed_in)
    return STATUS_FIXED;
  return any(verdict, STANDING_BIT(STANDING_GOOD)) ? STATUS_REGRESSED : STATUS_BAD;
}

Verdict *verdict_decide(Series *series, gboolean has_symptom, const char *bad) {
  Verdict *verdict = g_new0(Verdict, 1);
  *verdict = (Verdict){.series = series,
                       .readings = LIST_OF(g_free),
                       .windows = LIST_OF(window_free),
                       .wanted = list_new(),
                       .unconfirmed = list_new()};
  const Hunt hunt = hunt_of(series, has_symptom, bad);
  verdict->stage = hunt.stage;
  g_autoptr(GPtrArray) tested = g_ptr_array_new();
  FOR_EACH (Point, point, series->points) {
    Reading *reading = read_point(point, &hunt);
    g_ptr_array_add(verdict->readings, reading);
    if (reading->passes || reading->failures)
      g_ptr_array_add(tested, reading);
  }
  if (tested->len)
    weigh(verdict, tested, hunt.stage);
  find_windows(verdict, tested);
  verdict->doubt = doubt_of(verdict, tested, has_symptom);
  verdict->status = status_of(verdict);
  return verdict;
}

void verdict_free(Verdict *verdict) {
  if (!verdict)
    return;
  series_free(verdict->series);
  g_ptr_array_unref(verdict->readings);
  g_ptr_array_unref(verdict->windows);
  g_ptr_array_unref(verdict->wanted);
  g_ptr_array_unref(verdict->unconfirmed);
  g_free(verdict);
}

GPtrArray *verdict_versions(const Verdict *verdict, guint standings) {
  GPtrArray *versions = list_new();
  FOR_EACH (Reading, reading, verdict->readings)
    if (standings & STANDING_BIT(reading->standing))
      list_add(versions, reading->version);
  return versions;
}

const char *verdict_unconfirmed_newest(const Verdict *verdict) {
  const Reading *newest = NULL;
  FOR_EACH (Reading, reading, verdict->readings)
    newest = STANDINGS_TESTED & STANDING_BIT(reading->standing) ? reading : newest;
  return newest && !confirmed(newest) ? newest->version : NULL;
}

const Reading *verdict_reading(const Verdict *verdict, const char *version) {
  FOR_EACH (Reading, reading, verdict->readings)
    if (!strcmp(reading->version, version))
      return reading;
  return NULL;
}
