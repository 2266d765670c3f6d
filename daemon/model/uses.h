// What a run read, ran and loaded, sorted by whose it is.
//
// The tracer gives a program the files of the job's view wherever it reaches for another toolkit's
// of the same name. What is left of other toolkits is `foreign`.
#pragma once

#include "model/components.h"
#include "model/job.h"

// A fact is text that says what was used, and that holds on any machine.
#define FACT_TOOLKIT "toolkit"   // any file of the view
#define FACT_OWN "own "          // and the name of a tool of the view, or the list of a library
#define FACT_RAN "ran "          // and the name of any program
#define FACT_TARGET "target "    // and the number of an architecture that nvcc compiled for
#define FACT_BELOW "below "      // and a path that is among the job's `must_use`
#define FACT_COMPILED "compiled" // nvcc or a host compiler ran

typedef struct {
  gboolean is_traced; // FALSE if the trace was lost, or the program is statically linked
  gboolean asked_for_gpu;
  GPtrArray *facts;
  GPtrArray *own;     // the real paths of the view's tools, libraries and chief headers
  GPtrArray *foreign; // the same for other toolkits
  GPtrArray *refused; // the names of libraries that the view has only in another major version
  const Component *lacking; // a library that the view has only a placeholder for; or NULL
  GPtrArray *executed, *read, *written, *made_dirs; // paths
  // Of libraries that are not fetched: the names that it asked for, and those that it found
  // elsewhere.
  GPtrArray *tried, *opened;
} Uses;

// Reads the trace in `work`.
Uses *uses_read(const Job *job, const char *work);
void uses_free(Uses *uses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Uses, uses_free)
// The component of a header that lies in a toolkit's include directory, or NULL.
const Component *uses_toolkit_header(const char *path);
// Sets `lacking` for a library that was sought in vain, unless the run has plainly done without it:
// it passed, and its output neither names the library nor tells of skipped tests.
void uses_note_missed_libraries(Uses *uses, gboolean has_passed, const char *output);
