// Which step of a compile fails.
#pragma once

#include "explain/experiment_set.h"

// The experiment that tells, or NULL if no step fails. Only NVRTC needs a new one.
Experiment *failing_step_begin(ExperimentSet *set);

// Claims the step, if it is known, and gives it.
CompileStage failing_step_conclude(ExperimentSet *set, Experiment *experiment);

// The step as a sentence names it.
const char *failing_step_words(CompileStage stage);

// Whether that step only packs or links what ptxas has made.
gboolean failing_step_is_after_ptxas(CompileStage stage);

// Whether that step sees nothing that ptxas or the libraries provide.
gboolean failing_step_is_early(CompileStage stage);
