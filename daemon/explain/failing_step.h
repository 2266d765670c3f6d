// Which step of a compile fails.
#pragma once

#include "explain/experiment_set.h"

// Adds the experiment that tells, or gives NULL if none is needed.
Experiment *failing_step_begin(ExperimentSet *set);

// Claims the step, and gives its name: "options", "preprocessor", "cudafe++", "cicc",
// "host-compiler", "nvrtc", "ptxas", "fatbinary", "nvlink" or "linker". NULL when it is not known.
const char *failing_step_conclude(ExperimentSet *set, Experiment *experiment);

// The step as a sentence names it.
const char *failing_step_words(const char *stage);

// Whether that step only packs or links what ptxas has made.
gboolean failing_step_is_after_ptxas(const char *stage);

// Whether that step sees nothing that ptxas or the libraries provide.
gboolean failing_step_is_early(const char *stage);
