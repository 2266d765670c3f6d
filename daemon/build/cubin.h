// What a cubin says of its kernels.
#pragma once

#include "base/common.h"

// The most registers that any kernel uses, as ptxas -v counts them. 0 for a file that is not a
// cubin or has no kernel.
guint cubin_registers(const char *path);
