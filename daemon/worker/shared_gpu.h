// Tells a trial that was slow because someone else is using its GPU from one that is slow itself.
#pragma once

#include "worker/gpu_runner.h"

// Call it once the trial's own process is idle or gone. If the trial ran out of time, or over its
// limit on kernel-ms, and other work is holding the GPU up, it becomes an error.
void shared_gpu_check(GpuRunner *runner, const Job *job, Trial *trial, gboolean retry);
