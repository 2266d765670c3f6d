// Fetching and trying what the answer needs. It keeps no state besides its trials, so running it
// again resumes it, after an interruption or an import alike.
#pragma once

#include "engine/sweep.h"

typedef struct {
  SweepOptions sweep;
  const char *axis;       // NULL: the first that the probe uses
  const char *good, *bad; // as typed, or NULL
  const char *baseline;   // of a slowdown; NULL for `good`, or else as a sweep would choose
  const char *source;     // NULL: the configured one, or only what is installed
  int budget;             // trials for each variant, stored ones included; or 0
  int allowance;          // without a budget, how many it may add; 0 for the default
  gboolean is_experiment; // its trials get a row of their own, and leave the probe's verdicts as
                          // they are
  // NULL, or the versions to search in place of the axis's own. Then `good` and `bad` are its ends,
  // and nobody vouches for them.
  const GPtrArray *versions;
  const GPtrArray *likely; // versions to try before any others, or NULL
  gboolean is_guide;       // it ends at a boundary without confirming it
} BisectOptions;

// One variant's verdict, and what nested_bisect.h found below it.
typedef struct {
  ProbeVerdict *answer;
  GPtrArray *unseen;       // the versions that were not looked at
  guint left;              // of those, how many lie in the range that was being narrowed
  char *within;            // the boundary that it looks into, in words; NULL at the top
  json_t *subjects;        // commit at a boundary -> the first line of its message
  GPtrArray *followed;     // BisectResult
  GPtrArray *not_followed; // for each boundary that could not be followed, why
} BisectResult;

typedef struct {
  GPtrArray *results; // BisectResult
  guint installs, packed;
} Bisection;

// Searches the present GPU pool, and adds a result for each variant to `bisection`. The axis must
// be among the plan's.
gboolean bisect_run(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                    Bisection *bisection, GError **error);

Bisection *bisection_new(void);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)
