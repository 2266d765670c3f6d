// One trial of a kernel or module job, in the shared kernel process. A fault ends only that
// process.
#pragma once

#include "worker/gpu_runner.h"

// `retry` says that an attempt has just ended in an error.
Trial *kernel_try(GpuRunner *runner, const Job *job, gboolean fresh_process, gboolean retry);
