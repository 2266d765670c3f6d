// Preprocessor conditions that are true on the versions that fail.
#pragma once

#include "explain/question.h"

// Lines that define AFFECTED and MAYBE_AFFECTED from the compiler's version, or NULL when the
// failure does not follow that version. The caller frees them.
char *version_guard_by_compiler(const Question *question, const Explanation *explanation);

// The same from a verdict with windows along that list of toolkits.
char *version_guard_of_verdict(const Verdict *verdict, const char *list, gboolean needs_debug);

// The same from the version of the bundled CCCL. NULL unless that separates the passing versions
// from the failing ones.
char *version_guard_by_headers(const Question *question, const Explanation *explanation,
                               Catalog *catalog);
