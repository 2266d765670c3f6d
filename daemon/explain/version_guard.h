// Preprocessor conditions that hold on the versions that fail.
#pragma once

#include "explain/question.h"

// Lines that define AFFECTED and MAYBE_AFFECTED from the compiler's version, or NULL when no
// version tells. The caller frees them.
char *version_guard_by_compiler(const Question *question, const Explanation *explanation);

// The same from the version of the bundled CCCL. NULL unless that parts the tested versions
// exactly.
char *version_guard_by_headers(const Question *question, const Explanation *explanation,
                               Catalog *catalog);
