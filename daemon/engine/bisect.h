// Fetching and trying what the answer needs. It keeps no state besides its trials, so running it
// again resumes it, after an interruption or an import alike.
#pragma once

#include "engine/sweep.h"

typedef struct {
  SweepOptions sweep;
  const char *axis;       // NULL: the first that the probe uses
  const char *good, *bad; // as typed, or NULL
  const char *source;     // NULL: the configured one, or only what is installed
  int budget;             // trials for each variant, stored ones included; or 0
  int allowance;          // without a budget, how many it may add; 0 for the default
  gboolean is_experiment; // its trials get a row of their own, and leave the probe's verdicts as
                          // they are
  // NULL, or the versions to search in place of the axis's own. Then `good` and `bad` are its ends,
  // and nobody vouches for them.
  const GPtrArray *line;
} BisectOptions;

typedef struct {
  GPtrArray *entries; // Entry, one for each variant
  GPtrArray *unseen;  // for each entry, the list of versions that it did not look at
  guint installs, packed;
} Bisection;

// Adds `axis` to those that `probe` uses, if need be.
gboolean bisect_add_axis(const Home *home, Probe *probe, const char *axis, GError **error);

// Searches the present GPU pool. The axis must be among the plan's.
Bisection *bisect_run(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                      GError **error);
void bisection_free(Bisection *bisection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)
