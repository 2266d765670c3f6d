// One trial of a kernel or module job, in the shared host. Any fault costs the host, and no more.
#pragma once

#include "worker/gpu_runner.h"

// `alone` asks for a host that has run nothing else; `retry` says that an attempt just erred.
Trial *kernel_try(GpuRunner *runner, const json_t *job, gboolean alone, gboolean retry);
