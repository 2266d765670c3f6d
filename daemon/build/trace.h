// What a compile read, as the tracer noted it.
#pragma once

#include "base/common.h"
#include "model/tracing.h"

typedef struct {
  GPtrArray *files;     // read, run or sought; relative ones start at the compile's directory
  GPtrArray *loaded;    // the programs and compiler libraries that ran
  char *failed_command; // of the first of nvcc's steps that started and did not pass; or NULL
  gboolean complete;    // FALSE when the trace was lost
} Trace;

// Reads the trace of a compile that ran in `dir`, leaving out its own temporary files.
Trace *trace_read(const char *work, const char *dir);
Trace *trace_new(void); // empty, and complete
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

// For a trace that was put together from several.
void trace_remove_repeats(Trace *trace);

// A file that was modified between `start` (microseconds since 1970) and now, or NULL.
const char *trace_changed_file(const Trace *trace, const char *dir, gint64 start);

// A header that the compile took from another toolkit on the system's include path, because its own
// (with the include directories `own`) has none; or NULL.
const char *trace_foreign_header(const Trace *trace, const GPtrArray *own);

// A digest of the files read that are neither the system's nor at or below one of `accounted`;
// "" when there are none.
char *trace_other_inputs(const Trace *trace, const char *dir, const GPtrArray *accounted);
