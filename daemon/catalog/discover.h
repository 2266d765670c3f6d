// Where toolkits are installed.
#pragma once

#include "base/common.h"

// The prefixes in $CUBISECT_TOOLKITS or, when that is not set, the usual places.
GPtrArray *discover_prefixes(void);
gboolean discover_is_explicit(void);

// The real paths of the compilers of one list (nvcc or nvrtc) below a prefix, in any known layout.
// For the list "driver", those of the libcuda of each compat driver.
GPtrArray *discover_compilers(const char *list, const char *prefix);
