// A version does not change, so when it fails one night and passes the next, the cause is chance or
// the machine. Chance scatters failures among the passes, and then all the trials count. A machine
// that is broken fails every trial for a while. This file finds such periods of trouble.
//
// A *stretch* is one version's consecutive failures. Stretches that ended together, with no version
// going back to passing in between, are a *period*. A period is put down to the machine when chance
// would hardly give so many failures in a row, going by how often those versions fail otherwise.
//
//   - When such a period is over, its failures are removed.
//   - While it lasts, the passes before it are removed. If nothing has passed since it began, it is
//     an outage, and versions that have not been tried during it are left out too.
//
// Invariants: a series in which no version both passed and failed is left as it is, and the latest
// failures of a version are removed only if a newer version has recovered from the same period.
#include "search/timeline.h"

#include <math.h>

#define UNLIKELY 0.01 // that chance gives any of a series' periods
#define UNUSUAL 0.05  // for one version, so that its passes are not removed on the others' account
enum {
  RECOVERY_PASSES = 8, // before a period counts as over
  MOST_RETRIES = 8,    // of a version that has just changed
  QUIET_RUNS = 7,      // after which a failure that was never repeated is forgotten
  RARE_ONE_IN = 100,
};

typedef struct Version Version;

typedef struct {
  Version *version;
  guint from, to; // its tallies
  int count;
  Moment first, last;
  int passes_after;
  Moment recovery;     // the next pass, if there is one
  gboolean at_start;   // no pass came before it
  gint64 previous_run; // in which the version last failed before it, or 0
} FailingStretch;

struct Version {
  Timeline *timeline;
  int passes, failures, stretches;
  Moment first_pass, last_pass, last_trial;
  int quiet_runs; // since its last failure
};

typedef struct {
  Version *versions;
  guint count;
  GArray *stretches;
  gboolean compiling_passes; // every failure is a compile's, so a cell that waits has passed
  gint64 latest_run;
  guint periods;
} History;

static Tally *tally_at(const Timeline *timeline, guint index) {
  return &g_array_index(timeline->tallies, Tally, index);
}

static gboolean is_pass(const History *history, const Tally *tally) {
  return tally->outcome == OUTCOME_PASS ||
         (tally->outcome == OUTCOME_WAITING && history->compiling_passes);
}

static FailingStretch *last_stretch(const History *history) {
  return &g_array_index(history->stretches, FailingStretch, history->stretches->len - 1);
}

static void note_pass(History *history, Version *version, const Tally *tally,
                      gboolean was_failing) {
  if (was_failing)
    last_stretch(history)->recovery = tally->first;
  if (!version->passes)
    version->first_pass = tally->first;
  version->passes += tally->count;
  version->last_pass = tally->last;
  version->quiet_runs += tally->runs;
}

static void note_failure(History *history, Version *version, guint index, gboolean was_failing) {
  const Tally *tally = tally_at(version->timeline, index);
  if (!was_failing) {
    const FailingStretch stretch = {.version = version,
                                    .from = index,
                                    .first = tally->first,
                                    .previous_run =
                                        version->stretches ? last_stretch(history)->last.run : 0,
                                    .passes_after = -version->passes, // the total is added later
                                    .at_start = !version->passes};
    g_array_append_val(history->stretches, stretch);
    version->stretches++;
  }
  FailingStretch *stretch = last_stretch(history);
  stretch->to = index + 1;
  stretch->count += tally->count;
  stretch->last = tally->last;
  version->failures += tally->count;
  version->quiet_runs = 0;
}

static void read_version(History *history, Version *version, Timeline *timeline) {
  *version = (Version){.timeline = timeline};
  const guint first_stretch = history->stretches->len;
  gboolean failing = FALSE;
  for (guint i = 0; i < timeline->tallies->len; i++) {
    const Tally *tally = tally_at(timeline, i);
    if (is_pass(history, tally))
      note_pass(history, version, tally, failing);
    else if (tally->outcome == OUTCOME_FAIL)
      note_failure(history, version, i, failing);
    else
      continue;
    failing = tally->outcome == OUTCOME_FAIL;
    version->last_trial = tally->last;
  }
  for (guint i = first_stretch; i < history->stretches->len; i++)
    g_array_index(history->stretches, FailingStretch, i).passes_after += version->passes;
}

static int by_end(gconstpointer a, gconstpointer b) {
  return moment_compare(((const FailingStretch *)a)->last, ((const FailingStretch *)b)->last);
}

// Says whether any version both passed and failed.
static gboolean read_history(History *history, Timeline *timelines) {
  g_array_set_size(history->stretches, 0);
  gboolean mixed = FALSE;
  for (guint i = 0; i < history->count; i++) {
    read_version(history, &history->versions[i], &timelines[i]);
    history->latest_run = MAX(history->latest_run, history->versions[i].last_trial.run);
    mixed |= history->versions[i].passes && history->versions[i].failures;
  }
  g_array_sort(history->stretches, by_end);
  return mixed;
}

// The stretches of the period that starts at `*next`, which is moved past them.
static GPtrArray *next_period(const History *history, guint *next) {
  GPtrArray *period = g_ptr_array_new();
  Moment recovery = {G_MAXINT64, G_MAXINT64};
  for (; *next < history->stretches->len; (*next)++) {
    FailingStretch *stretch = &g_array_index(history->stretches, FailingStretch, *next);
    if (moment_compare(stretch->last, recovery) > 0)
      break;
    if (stretch->passes_after && moment_compare(stretch->recovery, recovery) < 0)
      recovery = stretch->recovery;
    g_ptr_array_add(period, stretch);
  }
  return period;
}

static double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

// The logarithm of the chance that a version's next `count` trials all fail. Its rate is estimated
// from how often a pass was followed by a failure, which other long stretches do not inflate.
static double log_chance_of_failing(const Version *version, int count) {
  const double failures = version->stretches, trials = MAX(version->passes + 2, failures + 1);
  return log_gamma(failures + count) - log_gamma(failures) - log_gamma(trials + count) +
         log_gamma(trials);
}

// How many versions fail at other times, but went on passing throughout the period.
static int count_bystanders(const History *history, const GPtrArray *period) {
  const Moment end = ((FailingStretch *)period->pdata[0])->last;
  int count = 0;
  for (const Version *each = history->versions; each < history->versions + history->count; each++) {
    gboolean takes_part = FALSE;
    FOR_EACH (FailingStretch, stretch, period)
      takes_part |= stretch->version == each;
    count += !takes_part && each->passes && each->failures && each->first_pass.run <= end.run &&
             each->last_pass.run >= end.run;
  }
  return count;
}

static gboolean is_beyond_chance(const History *history, const GPtrArray *period) {
  double log_chance = 0, first_failure = -INFINITY;
  int members = 0;
  gboolean all_at_start = TRUE;
  FOR_EACH (FailingStretch, stretch, period) {
    if (!stretch->version->passes)
      continue;
    members++;
    log_chance += log_chance_of_failing(stretch->version, stretch->count);
    first_failure = fmax(first_failure, log_chance_of_failing(stretch->version, 1));
    all_at_start &= stretch->at_start;
  }
  // A period is looked at because it has a failure, so its first one is no evidence. That it begins
  // with the versions' very first trials is.
  const gboolean is_single = members == 1 && log_chance >= first_failure;
  if (!members || is_single)
    return FALSE;
  if (!all_at_start)
    log_chance -= first_failure;
  if (log_chance + log(history->periods) > log(UNLIKELY))
    return FALSE;
  // Among many flaky versions, some always fail together.
  const int others = count_bystanders(history, period);
  const double choices =
      log_gamma(members + others + 1) - log_gamma(members + 1) - log_gamma(others + 1);
  return log_chance + choices + log(history->periods) < log(UNLIKELY);
}

// A tally with no trials is taken out by remove_marked().
static void mark_removed(const History *history, Timeline *timeline, guint from, guint to) {
  for (guint i = from; i < to; i++) {
    Tally *tally = tally_at(timeline, i);
    if (tally->outcome == OUTCOME_FAIL || is_pass(history, tally))
      tally->count = 0;
  }
}

static void remove_marked(Timeline *timeline) {
  guint kept = 0;
  for (guint i = 0; i < timeline->tallies->len; i++)
    if (tally_at(timeline, i)->count)
      *tally_at(timeline, kept++) = *tally_at(timeline, i);
  g_array_set_size(timeline->tallies, kept);
}

// Removes the failures of a period that is over, and says whether it is.
static gboolean remove_if_over(const History *history, const GPtrArray *period) {
  int passes_after = 0, recovered = 0;
  const Version *newest = NULL;
  gint64 began = G_MAXINT64, ended = G_MAXINT64;
  FOR_EACH (FailingStretch, stretch, period) {
    if (!stretch->passes_after)
      continue;
    passes_after += stretch->passes_after;
    recovered++;
    newest = MAX(newest, stretch->version);
    began = MIN(began, stretch->first.run);
    ended = MIN(ended, stretch->recovery.run);
  }
  if (passes_after < RECOVERY_PASSES || !is_beyond_chance(history, period))
    return FALSE;
  FOR_EACH (FailingStretch, stretch, period) {
    // Nightly runs move on to newer versions, and may never try an old one again.
    const gboolean left_behind = recovered > 1 && stretch->version < newest &&
                                 stretch->first.run >= began && stretch->last.run < ended;
    if (stretch->passes_after || left_behind)
      mark_removed(history, stretch->version->timeline, stretch->from, stretch->to);
  }
  return TRUE;
}

// Removes the passes before a period that still lasts. Says whether it is an outage.
static gboolean remove_if_lasting(const History *history, const GPtrArray *period) {
  g_autoptr(GPtrArray) lasting = g_ptr_array_new();
  FOR_EACH (FailingStretch, stretch, period)
    if (!stretch->passes_after && !stretch->at_start &&
        log_chance_of_failing(stretch->version, stretch->count) < log(UNUSUAL))
      g_ptr_array_add(lasting, stretch);
  if (!is_beyond_chance(history, lasting))
    return FALSE;
  Moment all_failing = {0, 0};
  gint64 began = G_MAXINT64;
  FOR_EACH (FailingStretch, stretch, lasting) {
    Timeline *timeline = stretch->version->timeline;
    mark_removed(history, timeline, 0, stretch->from);
    timeline->passed_until = stretch->version->last_pass.run;
    began = MIN(began, stretch->first.run);
    if (moment_compare(stretch->first, all_failing) > 0)
      all_failing = stretch->first;
  }
  const Version *end = history->versions + history->count;
  for (const Version *each = history->versions; each < end; each++)
    if (each->passes && moment_compare(each->last_pass, all_failing) > 0)
      return FALSE;
  // In the run in which it began, a version that has passed can still be tried again.
  if (history->latest_run > all_failing.run)
    began = all_failing.run + 1;
  gboolean passed_in_that_run = FALSE;
  for (const Version *each = history->versions; each < end; each++) {
    each->timeline->is_stale |=
        each->passes && each->last_trial.run < began && !each->timeline->passed_until;
    passed_in_that_run |=
        each->passes && !each->timeline->is_stale && !each->timeline->passed_until;
  }
  return !passed_in_that_run;
}

// Whether any version from `oldest` on may have passed in a run from `from` to `to`.
static gboolean any_pass(const History *history, const Version *oldest, gint64 from, gint64 to) {
  for (const Version *each = oldest; each < history->versions + history->count; each++) {
    for (guint i = 0; each->passes && i < each->timeline->tallies->len; i++) {
      const Tally *tally = tally_at(each->timeline, i);
      if (is_pass(history, tally) && tally->first.run <= to && tally->last.run >= from)
        return TRUE;
    }
  }
  return FALSE;
}

// A version that used to pass, and last failed in a run in which nothing passed, says nothing once
// newer versions pass again. Only trying it would tell whether it has recovered too.
static void mark_abandoned(const History *history) {
  for (guint i = 0; i < history->stretches->len; i++) {
    const FailingStretch *stretch = &g_array_index(history->stretches, FailingStretch, i);
    Timeline *timeline = stretch->version->timeline;
    const gint64 run = stretch->last.run;
    if (!stretch->passes_after && !stretch->at_start && tally_at(timeline, stretch->from)->count &&
        !any_pass(history, history->versions, run, run) &&
        any_pass(history, stretch->version + 1, run, G_MAXINT64))
      timeline->is_stale = TRUE;
  }
}

static gboolean remove_periods(History *history) {
  g_autoptr(GPtrArray) periods = LIST_OF(g_ptr_array_unref);
  for (guint next = 0; next < history->stretches->len;)
    g_ptr_array_add(periods, next_period(history, &next));
  history->periods = periods->len;
  gboolean outage = FALSE;
  FOR_EACH (GPtrArray, period, periods)
    if (!remove_if_over(history, period))
      outage |= remove_if_lasting(history, period);
  return outage;
}

// Failures that came once, or very seldom, and were followed by several quiet runs say nothing
// about a version. They are kept while any other version's failures are more than that.
static gboolean remove_strays(const History *history) {
  const Version *end = history->versions + history->count;
  for (const Version *each = history->versions; each < end; each++) {
    const gboolean seldom = each->stretches == 1 || each->failures * RARE_ONE_IN < each->passes;
    if (each->passes && each->failures && !(seldom && each->quiet_runs > QUIET_RUNS))
      return FALSE;
  }
  for (guint i = 0; i < history->stretches->len; i++) {
    const FailingStretch *stretch = &g_array_index(history->stretches, FailingStretch, i);
    if (stretch->passes_after)
      mark_removed(history, stretch->version->timeline, stretch->from, stretch->to);
  }
  return TRUE;
}

// A version whose outcome has just changed is tried again until that is seen to last, or not to.
static void ask_for_trials(const History *history) {
  const gint64 latest_run = history->latest_run;
  for (guint i = 0; i < history->stretches->len; i++) {
    const FailingStretch *stretch = &g_array_index(history->stretches, FailingStretch, i);
    gboolean changed = FALSE;
    if (stretch->passes_after)
      changed = stretch->recovery.run == latest_run && stretch->first.run < latest_run &&
                stretch->passes_after < MOST_RETRIES;
    else
      changed = !stretch->at_start && stretch->first.run == latest_run &&
                stretch->count < MOST_RETRIES && stretch->previous_run < latest_run;
    // Only a version's last stretch says what it does now.
    stretch->version->timeline->wants_trials = changed;
  }
}

static gboolean only_compiles_fail(const Timeline *timelines, guint count) {
  for (guint i = 0; i < count; i++) {
    for (guint n = 0; n < timelines[i].tallies->len; n++) {
      const Tally *tally = tally_at(&timelines[i], n);
      if (tally->outcome == OUTCOME_FAIL && tally->stage == STAGE_RUN)
        return FALSE;
    }
  }
  return TRUE;
}

gboolean timelines_filter(Timeline *timelines, guint count) {
  g_autofree Version *versions = g_new0(Version, count + 1);
  g_autoptr(GArray) stretches = g_array_new(FALSE, FALSE, sizeof(FailingStretch));
  History history = {versions, count, stretches, only_compiles_fail(timelines, count), 0, 0};
  if (!read_history(&history, timelines))
    return FALSE;
  const gboolean outage = remove_periods(&history);
  mark_abandoned(&history);
  for (guint i = 0; i < count; i++) {
    if (timelines[i].is_stale)
      mark_removed(&history, &timelines[i], 0, timelines[i].tallies->len);
    remove_marked(&timelines[i]);
  }
  if (read_history(&history, timelines) && !remove_strays(&history))
    ask_for_trials(&history);
  for (guint i = 0; i < count; i++)
    remove_marked(&timelines[i]);
  return outage;
}
