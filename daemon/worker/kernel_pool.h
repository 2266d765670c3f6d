// A runner's kernel hosts (see kernel_process.h). One runs kernels. Once they are being used up,
// spares start and spent ones end in the background, since either takes far longer than a kernel.
#pragma once

#include "worker/gpu_runner.h"

// Starts the first host, and gives what it finds.
Machine *kernel_pool_look(GpuRunner *runner);

// Sees that there is a host. Gives why there cannot be, for the caller to free, or NULL.
char *kernel_pool_open(GpuRunner *runner);

// Gives up the host, which must be idle, for a fresh one.
void kernel_pool_replace(GpuRunner *runner);

// Ends the host. Gives how it ended, or NULL if there was none.
ChildResult *kernel_pool_close(GpuRunner *runner);

// Leaves the GPU to the host alone.
void kernel_pool_end_others(GpuRunner *runner);
