// Finding reads of undefined registers in PTX. Such a read often gives the same bits in every run,
// so running the code does not show it.
#pragma once

#include "base/common.h"

// "FUNCTION REGISTER" for each register that some path reads before it is written. A write under a
// predicate does not count. The caller frees the list.
GPtrArray *ptx_registers_undefined(const char *ptx);
