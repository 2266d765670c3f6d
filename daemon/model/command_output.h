// Reading what a program, a build system or a test runner printed.
#pragma once

#include "base/common.h"

// The line of a single program's output that most likely says what went wrong. The caller frees it,
// as for the others.
char *command_output_error_line(const char *output);
// The first error of a compiler or a linker, or NULL.
char *command_output_compile_error(const char *output);
// The line that says what went wrong in a whole build or test, and never a build tool's word that
// something did.
char *command_output_diagnostic(const char *output);
// The line in which a test runner says that it ran no test, unless one ran after all; or NULL.
char *command_output_no_test(const char *output);
// The output without the progress lines of CMake, make and Ninja, and compilers' warnings.
char *command_output_without_progress(const char *output);
