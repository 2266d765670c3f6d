// From a failing build or test to the guilty files and kernels, and a probe that stands alone.
#pragma once

#include "explain/question.h"
#include "model/isolation.h"

// The probe goes into the directory `output`. The result is stored, however far it got, and is the
// caller's to free. After an interruption, calling it again goes on from the mixes that were tried.
Isolation *isolate_run(TrialRunner *runner, const Question *question, const BisectOptions *options,
                       const char *output, GError **error);
