// A toolchain whose roles several toolkits fill, made into one toolkit of links in the cache.
// Nothing that is installed is touched. A role is replaced, not just put first, so a file that its
// new toolkit lacks is gone.
#pragma once

#include "build/toolchain.h"

// Of NVRTC, only the headers can be replaced. The caller frees the result.
Install *mixed_toolkit_new(const Home *home, const Toolchain *toolchain, GError **error);

// CCCL 3 refuses runtime headers of another version than the compiler's. Gives an include directory
// with the toolkit's copy of that check turned off, or NULL if none is needed. The caller frees it.
char *mixed_toolkit_without_version_check(const Home *home, const Install *toolkit);

// Writes a file in the cache, unless it is as it should be: a compile may be reading it.
gboolean mixed_toolkit_write(const char *path, const char *text, GError **error);

// The name of a replaced tool that nvcc took from its own toolkit after all, or NULL. `loaded` is a
// trial's.
const char *mixed_toolkit_tool_not_replaced(const Toolchain *toolchain, const json_t *loaded);

// CUB_VERSION of the CCCL in a toolkit, such as 200802; or 0.
int mixed_toolkit_cccl_version(const Install *toolkit);
