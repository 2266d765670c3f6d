// One trial of a program or script job, in a directory of its own. Safe on several threads.
#pragma once

#include "worker/gpu_runner.h"

// `retry` says that an attempt has just ended in an error, and that nothing else is running now.
Trial *program_try(GpuRunner *runner, const Job *job, gboolean retry);

// For a job with `passed_with`, on several threads at once. Gives NULL unless it passes again with
// that output, and the job must then be tried by itself.
Trial *program_try_beside_others(GpuRunner *runner, const Job *job);
