// Tools quote source code in their messages, and what the source would print is not what it
// printed.
#pragma once

#include "base/common.h"

// The output without terminal colours, and without the source that is quoted in it by compilers,
// Python, pytest and the shell. `xtrace` says that lines which start with "+ " are the shell's
// trace. The caller frees the text.
char *quotes_remove(const char *output, gboolean xtrace);
