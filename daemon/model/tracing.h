// Starting a child under the tracer.
#pragma once

#include "base/common.h"
#include "model/trace_file.h"

// The tracer's path, beside the worker. The caller frees it.
char *tracing_library(void);
// Adds what makes a child leave its trace in `work`. With `of_uses`, the loader's requests are
// traced too, and redirected.
gboolean tracing_prepare(GPtrArray *env, const char *work, gboolean of_uses, GError **error);
// Adds what makes a child note its launches in `dir`, and swap those that are planned there.
gboolean tracing_watch_launches(GPtrArray *env, const char *dir, GError **error);
// Empties the trace in `work`, for the next child.
gboolean tracing_restart(const char *work, GError **error);
// Has the processes of a long build leave out the lines that another has written. Best effort.
void tracing_skip_repeats(const char *work);
