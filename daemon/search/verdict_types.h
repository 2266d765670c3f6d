// A verdict and its parts. The steps that verdict_decide() goes through fill them in.
#pragma once

#include "search/posterior.h"
#include "search/series.h"

typedef enum {
  STATUS_GOOD,
  STATUS_BAD,
  STATUS_REGRESSED,
  STATUS_FIXED,
  STATUS_CHANGED, // every version passes, but they print different things
  STATUS_INCONCLUSIVE
} Status;

// Sought for every boundary, and needed once a probe is seen to be flaky.
#define VERDICT_SURE 0.99

// Why a verdict is inconclusive.
typedef enum {
  DOUBT_NONE,
  DOUBT_NO_EVIDENCE, // nothing passed, and nothing showed the target failure
  DOUBT_WAITING,     // the versions that might pass have not been run
  DOUBT_UNLIKE,      // the other side of a boundary was only seen under other conditions
  DOUBT_UNCONFIRMED, // a boundary is not yet confirmed; see confirmation.c
  DOUBT_FLAKY,       // too few trials for so uneven a failure
  DOUBT_NOISE,       // a limit is crossed, but by no more than the values vary
  DOUBT_ORDER,       // some versions pass and some fail, and their names do not tell their order
  DOUBT_ERRORS,      // the versions after the last pass give nothing but errors
  DOUBT_SLOPE,       // it grows slower by small steps, and no one version is to blame
  DOUBT_BASELINE,    // a version is faster than the baseline, so later ones may have lost that
  DOUBT_BOUNDS,      // the rest end a bisection: a bound is not as it was said to be
  DOUBT_BUDGET,
  DOUBT_STALLED, // trials keep giving no evidence
} Doubt;

// What one version counts as. Only the first two are evidence.
typedef enum {
  COUNTS_AS_GOOD,
  COUNTS_AS_BAD,
  COUNTS_AS_DIFFERENT, // it fails, but not with the target failure
  COUNTS_AS_SKIPPED,
  COUNTS_AS_ERROR,
  COUNTS_AS_WAITING,
  COUNTS_AS_UNSETTLED, // an old version with trials that leave it in doubt
} CountsAs;

extern const char *const status_names[], *const doubt_names[], *const counts_as_names[];

typedef struct {
  const char *version;
  CountsAs counts_as;
  int passes, failures; // target failures only
  int passes_alone, failures_alone;
  int other_failures;
  int in_latest_run;            // its trials in the series' latest run
  gboolean has_run;             // one of its passes is more than a compile
  gboolean wants_trials;        // as in a Timeline
  gint64 passed_until;          // likewise
  guint output_group;           // equal for versions that print the same
  gboolean output_differs;      // from the good side's
  GPtrArray *output_diff;       // where its output differs from the previous version's; or NULL
  GArray *tallies;              // those that count, oldest first
  GPtrArray *passing, *failing; // those behind `passes` and `failures`
  const Tally *latest;          // for display
  const Tally *failure;         // the latest target failure, or NULL
  const char *limit;            // as in a CellCounts
  Stats measured, upper;
} VersionResult;

// A run of bad versions. Those that do not exist are NULL.
typedef struct {
  const char *last_good, *first_bad, *last_bad, *fixed_in;
  const char *oldest_bad; // first_bad, but set even when no good version comes before
  GPtrArray *untested_before, *untested_after; // known versions in the two gaps
  gboolean exact_before, exact_after;          // no version at all can lie in that gap
  GPtrArray *signatures; // VersionResult: the first one with each new failure signature
} Window;

// It borrows from its series.
typedef struct {
  Series *series;
  Stage stage; // at which the target failure happens
  Stage prior; // whose share of flaky failures is expected
  Status status;
  Doubt doubt;
  double confidence;
  gint64 latest_run;       // of its trials
  gboolean flaky;          // some version both passed and failed
  gboolean outage;         // it used to pass, and now fails on every version
  gboolean output_differs; // its bad versions pass, and only print something else
  GPtrArray *texts;        // strings of its results' tallies that are not borrowed
  GPtrArray *results;      // by version
  GPtrArray *windows;      // oldest first
  GPtrArray *wanted;       // versions where another trial, in a fresh process, would settle it
  GPtrArray *unconfirmed;  // those of its boundaries' sides that still need such a trial
  const char *unlike;      // for DOUBT_UNLIKE, a version that was tried under other conditions
  const char *faster;      // a version that should be the baseline instead, or NULL
} Verdict;
