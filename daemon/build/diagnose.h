// Reading a compiler's exit and its log.
#pragma once

#include "base/child.h"
#include "model/trial.h"

// Concludes a compile's trial. `retry` says that an attempt just erred, and nothing else is
// running.
void diagnose_compile(Trial *trial, const ChildResult *result, gboolean nvrtc, gboolean retry);

// The header whose absence stopped the compile, if the environment is to blame for that; else NULL.
// `toolkit_dirs` are the toolkit's include directories. The caller frees the name.
char *diagnose_missing_header(const char *log, const GPtrArray *toolkit_dirs);

// The log without the lines in which the compiler quotes `source`. The caller frees it.
char *diagnose_unquoted(const char *log, const char *source);

// Adds "registers" (the most of any kernel) and "spills" (bytes stored and loaded) to `metrics`.
void diagnose_resources(json_t *metrics, const char *log);
