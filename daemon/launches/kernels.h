// The kernels that a process has launched. The caller holds one lock around these calls.
#pragma once

#include "launches/swap.h"

// Notes a kernel at its first launch in a context, and gives its swap, or NULL.
const KernelSwap *kernels_find_swap(void *handle);
// After a module is unloaded, its handles may come to mean other kernels.
void kernels_forget_handles(void);
