// A trial is judged by itself, but what it counts as depends on the rest of its series:
//
//   1. A version that lacks something fails if an older version has it.
//   2. A pass that printed words of failure fails if another version never prints them.
//   3. Trials from a period in which the machine was broken are left out (see timeline.c).
//   4. One failure is the target. Other failures count for neither side of a boundary.
//
// The series is never changed: each result has copies of its tallies.
#include "search/version_results.h"

#include "search/timeline.h"

typedef struct {
  gboolean by_symptom; // else any failure at `stage` is the target
  Stage stage;
  gboolean missing; // what a version lacks is the target too
  gboolean found;   // some version shows it
} TargetFailure;

#define FOR_TALLY(tally, array)                                                                    \
  for (Tally *tally = (Tally *)(array)->data;                                                      \
       tally && tally < (Tally *)(array)->data + (array)->len; tally++)

void version_result_free(VersionResult *result) {
  g_array_unref(result->tallies);
  UNREF_LISTS(result->passing, result->failing);
  if (result->output_diff)
    g_ptr_array_unref(result->output_diff);
  g_free(result);
}

gboolean tally_may_be_failure(const Tally *tally) {
  return (tally->outcome == OUTCOME_SKIP && tally->kind == KIND_MISSING) ||
         (tally->outcome == OUTCOME_PASS && *tally->signature);
}

static int by_time(gconstpointer a, gconstpointer b) {
  const Tally *x = a, *y = b;
  const int order = moment_compare(x->first, y->first);
  return order ? order : (int)x->outcome - (int)y->outcome;
}

static GArray *copy_in_order(const VersionCounts *version_counts) {
  GArray *tallies =
      g_array_sized_new(FALSE, FALSE, sizeof(Tally), version_counts->tallies->len + 1);
  FOR_EACH (Tally, tally, version_counts->tallies)
    g_array_append_val(tallies, *tally);
  g_array_sort(tallies, by_time);
  return tallies;
}

// Only what a version has lacked since it last got further counts. A cell that waits for a GPU has
// compiled, which says nothing of what it would lack at run time.
static void fail_what_is_missing(Timeline *timelines, guint count) {
  gboolean older_has_it[STAGE_RUN + 1] = {FALSE};
  for (guint i = 0; i < count; i++) {
    GArray *tallies = timelines[i].tallies;
    gboolean lacks_it = FALSE, has_compiled_since = FALSE;
    for (guint n = tallies->len; n-- > 0;) {
      Tally *tally = &g_array_index(tallies, Tally, n);
      if (has_compiled_since && tally->stage == STAGE_COMPILE)
        continue;
      if (tally->outcome == OUTCOME_WAITING) {
        has_compiled_since = TRUE;
        older_has_it[STAGE_COMPILE] |= !lacks_it;
      } else if (tally->kind == KIND_MISSING) {
        lacks_it = TRUE;
        tally->outcome = older_has_it[tally->stage] ? OUTCOME_FAIL : OUTCOME_SKIP;
      } else if (outcome_is_evidence(tally->outcome)) {
        older_has_it[STAGE_COMPILE] |= !lacks_it;
        older_has_it[STAGE_RUN] |= !lacks_it;
        break;
      }
    }
  }
}

// The suspect lines of all a version's passes; NULL if it has no pass.
static GPtrArray *suspect_lines(const GArray *tallies) {
  GPtrArray *all = NULL;
  FOR_TALLY (tally, tallies) {
    if (tally->outcome != OUTCOME_PASS)
      continue;
    all = all ? all : list_new();
    g_autoptr(GPtrArray) lines = list_split(tally->signature, "\n");
    FOR_EACH (char, line, lines)
      list_add_once(all, line);
  }
  return all;
}

static gboolean has_all(const GPtrArray *list, const GPtrArray *items) {
  FOR_EACH (char, item, items)
    if (!list_has(list, item))
      return FALSE;
  return TRUE;
}

// The suspect lines that every version prints, provided that some version prints no others.
static GPtrArray *harmless_lines(const Timeline *timelines, guint count) {
  g_autoptr(GPtrArray) versions = LIST_OF(g_ptr_array_unref);
  GPtrArray *fewest = NULL;
  for (guint i = 0; i < count; i++) {
    GPtrArray *lines = suspect_lines(timelines[i].tallies);
    if (!lines)
      continue;
    g_ptr_array_add(versions, lines);
    if (!fewest || lines->len < fewest->len)
      fewest = lines;
  }
  FOR_EACH (GPtrArray, lines, versions)
    if (!has_all(lines, fewest))
      return NULL;
  return fewest ? g_ptr_array_ref(fewest) : NULL;
}

char *tally_fail_if_suspect(Tally *tally, const GPtrArray *harmless) {
  g_autoptr(GPtrArray) lines =
      list_split(tally->outcome == OUTCOME_PASS ? tally->signature : NULL, "\n");
  FOR_EACH (char, line, lines) {
    if (list_has(harmless, line))
      continue;
    tally->outcome = OUTCOME_FAIL;
    tally->kind = KIND_WRONG_RESULT;
    return tally->reason = trial_describe_suspect_line(tally->reason, line);
  }
  return NULL;
}

static void fail_suspect_output(Verdict *verdict, Timeline *timelines, guint count) {
  gboolean any = FALSE;
  for (guint i = 0; i < count; i++)
    FOR_TALLY (tally, timelines[i].tallies)
      any |= tally->outcome == OUTCOME_PASS && *tally->signature;
  g_autoptr(GPtrArray) harmless = any ? harmless_lines(timelines, count) : NULL;
  for (guint i = 0; harmless && i < count; i++) {
    FOR_TALLY (tally, timelines[i].tallies) {
      char *reason = tally_fail_if_suspect(tally, harmless);
      if (reason)
        g_ptr_array_add(verdict->texts, reason);
    }
  }
}

static gboolean is_target(const TargetFailure *target, const Tally *tally) {
  if (tally->outcome != OUTCOME_FAIL)
    return FALSE;
  if (target->by_symptom)
    return tally->symptom;
  return tally->stage == target->stage && (tally->kind != KIND_MISSING || target->missing);
}

// The last failure that could be the target. Of one run's, that of the later stage.
static const Tally *last_failure(const GArray *tallies, gboolean has_symptom) {
  const Tally *last = NULL;
  FOR_TALLY (tally, tallies) {
    if (tally->outcome != OUTCOME_FAIL || (has_symptom && !tally->symptom))
      continue;
    if (!last || tally->last.run > last->last.run ||
        (tally->last.run == last->last.run && tally->stage >= last->stage))
      last = tally;
  }
  return last;
}

static gboolean got_through(const GArray *tallies) {
  FOR_TALLY (tally, tallies)
    if (tally->outcome == OUTCOME_PASS || tally->outcome == OUTCOME_WAITING)
      return TRUE;
  return FALSE;
}

// The target is the way in which `bad`, or else the newest failing version, last failed. What a
// version lacks is the target only if the version before it does not already fail.
static TargetFailure choose_target(const Series *series, const Timeline *timelines,
                                   gboolean has_symptom, const char *bad) {
  TargetFailure target = {.by_symptom = has_symptom, .stage = STAGE_COMPILE};
  const Tally *chosen = NULL;
  gboolean previous_fails = FALSE;
  for (guint i = 0; i < series->versions->len; i++) {
    FOR_TALLY (tally, timelines[i].tallies)
      target.stage = MAX(target.stage, tally->stage);
    const Tally *last = last_failure(timelines[i].tallies, has_symptom);
    const gboolean is_named =
        !g_strcmp0(((VersionCounts *)series->versions->pdata[i])->version, bad);
    if (last && (last->kind != KIND_MISSING || !previous_fails || is_named))
      chosen = last;
    if (last && is_named)
      break;
    if (last ? last->kind != KIND_MISSING : got_through(timelines[i].tallies))
      previous_fails = last != NULL;
  }
  if (chosen) {
    target.stage = chosen->stage;
    target.missing = chosen->kind == KIND_MISSING;
    target.found = TRUE;
  }
  return target;
}

// Stands in for the trials of a version that has none left.
static void add_placeholder(Timeline *timeline, const VersionCounts *version_counts) {
  Tally tally = *tallies_latest(version_counts->tallies);
  tally.outcome = OUTCOME_SKIP;
  tally.kind = KIND_NONE;
  tally.signature = "";
  tally.reason = "it has not been tried since a time when the probe failed on every version";
  g_array_append_val(timeline->tallies, tally);
}

static CountsAs counts_as_of(const VersionResult *result) {
  static const CountsAs by_outcome[] = {[OUTCOME_WAITING] = COUNTS_AS_WAITING,
                                        [OUTCOME_PASS] = COUNTS_AS_GOOD,
                                        [OUTCOME_FAIL] = COUNTS_AS_DIFFERENT,
                                        [OUTCOME_SKIP] = COUNTS_AS_SKIPPED,
                                        [OUTCOME_ERROR] = COUNTS_AS_ERROR};
  if (result->failures)
    return COUNTS_AS_BAD;
  return result->passes ? COUNTS_AS_GOOD : by_outcome[result->latest->outcome];
}

static void count_tally(VersionResult *result, Tally *tally, const TargetFailure *target) {
  // To compile is to pass, when the target is a failure to compile.
  const gboolean compiled =
      tally->outcome == OUTCOME_WAITING && target->found && target->stage == STAGE_COMPILE;
  if (tally->outcome == OUTCOME_PASS || compiled) {
    g_ptr_array_add(result->passing, tally);
    result->passes += tally->count;
    result->passes_alone += tally->alone;
    result->has_run |= tally->outcome == OUTCOME_PASS && tally->stage == STAGE_RUN;
  } else if (is_target(target, tally)) {
    g_ptr_array_add(result->failing, tally);
    result->failures += tally->count;
    result->failures_alone += tally->alone;
    if (!result->failure || tally_is_later(tally, result->failure))
      result->failure = tally;
  } else if (tally->outcome == OUTCOME_FAIL) {
    result->other_failures += tally->count;
  }
}

// Takes the timeline's tallies.
static VersionResult *read_version(const VersionCounts *version_counts, Timeline *timeline,
                                   const TargetFailure *target, gint64 latest_run) {
  if (!timeline->tallies->len)
    add_placeholder(timeline, version_counts);
  VersionResult *result =
      STRUCT_NEW(VersionResult, .version = version_counts->version, .tallies = timeline->tallies,
                 .passing = g_ptr_array_new(), .failing = g_ptr_array_new(),
                 .wants_trials = timeline->wants_trials, .passed_until = timeline->passed_until,
                 .limit = version_counts->limit, .measured = version_counts->measured,
                 .upper = version_counts->upper);
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  FOR_TALLY (tally, result->tallies) {
    g_ptr_array_add(all, tally);
    count_tally(result, tally, target);
  }
  FOR_EACH (Tally, tally, version_counts->tallies)
    if (tally->last.run == latest_run)
      result->in_latest_run += tally->in_last_run;
  result->latest = tallies_latest(all);
  result->counts_as = counts_as_of(result);
  return result;
}

void version_results_count(Verdict *verdict, gboolean has_symptom, const char *bad) {
  const Series *series = verdict->series;
  const guint count = series->versions->len;
  g_autofree Timeline *timelines = g_new0(Timeline, count + 1);
  gint64 latest_run = 0;
  for (guint i = 0; i < count; i++) {
    timelines[i].tallies = copy_in_order(series->versions->pdata[i]);
    FOR_TALLY (tally, timelines[i].tallies)
      latest_run = MAX(latest_run, tally->last.run);
  }
  fail_what_is_missing(timelines, count);
  fail_suspect_output(verdict, timelines, count);
  verdict->outage = timelines_filter(timelines, count);
  const TargetFailure target = choose_target(series, timelines, has_symptom, bad);
  verdict->stage = target.stage;
  // A timed trial has weighed many runs, and is as steady as a compile.
  verdict->prior =
      series->baseline && (has_symptom || !target.found) ? STAGE_COMPILE : target.stage;
  verdict->latest_run = latest_run;
  for (guint i = 0; i < count; i++)
    g_ptr_array_add(verdict->results,
                    read_version(series->versions->pdata[i], &timelines[i], &target, latest_run));
}
