// Reading source code by pattern, without a preprocessor.
#pragma once

#include "base/common.h"

// The source with comments and the insides of literals blanked, after one added space. Line numbers
// stay as they were. The other functions take such code. The caller frees it.
char *code_bare(const char *source);

// The same for Python or shell, with no space added. Here-documents count as literals.
char *code_bare_script(const char *source);

// The line of the first match of `pattern`, or 0.
int code_line_of(const char *pattern, const char *code);

gboolean code_defines_main(const char *code);

// The code of headers without what plainly takes no effect: a macro that nothing uses, and lines
// under an #if whose names nothing defines. `user` is the code that includes them. The caller frees
// the result.
char *code_in_effect(const char *headers, const char *user);

// The name of a kernel that has a CUBISECT_CHECK and that nothing mentions, or NULL. The kernel
// `launched` (or NULL) does not count. The caller frees the name.
char *code_unlaunched_check(const char *code, const char *launched);
