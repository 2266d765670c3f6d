// Finding and recording the first launch whose result differs between the two builds of a kernel.
#pragma once

#include "launches/swap.h"

// Launches both builds on the same memory, where the other is the good one. The program goes on
// with the good one's result.
int record_launch(const KernelSwap *swap, const Launch *launch);
