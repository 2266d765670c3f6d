// The model of posterior.c has one failure rate for all bad versions, and next to none for good
// ones. To it, a probe that fails one time in five everywhere is bad everywhere, and a version on
// which it then fails every time is no news. This file looks for that second change.
#include "search/flaky_background.h"

#define UNLIKELY 0.001
enum { MOST_TRIALS = 30 }; // for a version in one run

// The chance of `count` failures in a row, after the trials that were `seen`.
static double chance_of_failing(Count seen, int count) {
  double chance = 1;
  for (int i = 0; i < count && chance > UNLIKELY / 100; i++)
    chance *= (seen.failures + 1.0 + i) / (seen.passes + seen.failures + 2.0 + i);
  return chance;
}

// How often a pass was followed by a failure. By chance that is the failure rate, and what is left
// of an outage adds only one to it.
static Count count_of(const VersionResult *result) {
  const int streaks = (int)result->failing->len;
  return (Count){MAX(result->passes - streaks, 0), streaks};
}

// Over the versions that both pass and fail. Steadily good ones would make the rate look too low.
static Count background_of(const GPtrArray *tested) {
  Count all = {0, 0};
  FOR_EACH (VersionResult, result, tested) {
    if (result->passes && result->failures) {
      all.passes += count_of(result).passes;
      all.failures += count_of(result).failures;
    }
  }
  return all;
}

static void want(Verdict *verdict, const VersionResult *result) {
  if (result->in_latest_run < MOST_TRIALS)
    list_add_once(verdict->wanted, result->version);
}

gboolean flaky_background_separate(Verdict *verdict, const GPtrArray *tested) {
  const Count background = background_of(tested);
  double doubt = 0;
  gboolean any = FALSE, settled = TRUE;
  for (guint i = 1; i < tested->len; i++) {
    const VersionResult *before = tested->pdata[i - 1], *after = tested->pdata[i];
    if (!before->passes == !after->passes)
      continue;
    const VersionResult *steady = before->passes ? after : before;
    const VersionResult *other = before->passes ? before : after;
    const double by_neighbour = chance_of_failing(count_of(other), steady->failures);
    const double chance = MAX(by_neighbour, chance_of_failing(background, steady->failures));
    any = TRUE;
    doubt += chance;
    if (chance <= UNLIKELY)
      continue;
    settled = FALSE;
    want(verdict, steady);
    if (by_neighbour > UNLIKELY && steady->failures > 1)
      want(verdict, other);
  }
  if (!any || !settled)
    return FALSE;
  FOR_EACH (VersionResult, result, tested)
    result->counts_as = result->passes ? COUNTS_AS_GOOD : COUNTS_AS_BAD;
  verdict->confidence = 1 - doubt;
  return TRUE;
}
