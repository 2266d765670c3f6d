// After a sweep: look into each verdict that has changed, then note the change and queue its alert.
// What is left to do follows from the stored changes alone, so an interrupted review loses nothing.
#pragma once

#include "db/runs.h"
#include "engine/trial_runner.h"

// What cannot be looked into becomes one of the run's problems.
gboolean review_probes(TrialRunner *runner, Run *run, const GPtrArray *probes,
                       const PlanOptions *plan, GError **error);

// Nobody is watching a bisection, and each trial of a program can take minutes.
enum { REVIEW_PROGRAM_BUDGET = 500 };

// The same for the probes that were imported, with nothing run.
gboolean review_imported(TrialRunner *runner, Run *run, GError **error);
