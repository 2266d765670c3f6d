// One trial of a program or script job, in a directory of its own. Safe on several threads.
#pragma once

#include "worker/gpu_runner.h"

// `retry` says that an attempt has just ended in an error, and that nothing else is running now.
Trial *program_try(GpuRunner *runner, const Job *job, gboolean retry);
