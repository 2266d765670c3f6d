// The two sides, tried again: every experiment is read against them.
#pragma once

#include "explain/experiment_set.h"

// Sets the two sides of `set`, and its number of trials. If they are not as the question says,
// `*obstacle` gets the reason, for the caller to free. Sides that wait for a GPU are no obstacle.
gboolean baseline_try(ExperimentSet *set, char **obstacle, GError **error);

// How many passes in a row show that a failure is gone, at the rate of the stored trials and those
// of `bad` (or NULL).
guint baseline_trials(const Question *question, const Experiment *bad, guint least);

// How a side is not as `wanted`, or NULL. The caller frees it.
char *baseline_fault(const Experiment *side, Result wanted);
