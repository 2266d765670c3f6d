// One tool of a compile, cached on what it read.
#pragma once

#include "build/trace.h"
#include "model/explanation.h"

typedef struct {
  CompileStage stage;
  char *command; // the tool and its arguments, as a line for the shell
  char *tool;    // the real path of the program; NULL if the step is not to be cached
  // Its inputs are the temporary files that its command names or, with this set, all of them.
  gboolean includes_temporaries;
} BuildStep;

void build_step_free(BuildStep *step);

// What the steps of one compile share, and what they have done so far. A cached step adds to the
// last three members what it added when it ran.
typedef struct {
  const char *cache;
  const char *dir;  // where the tools run
  const char *work; // holds the temporary files
  GPtrArray *env;
  const char *context; // whatever else the results depend on
  double seconds;      // the limit for all the steps together
  guint64 memory;      // the limit for each step, since they run one at a time

  GString *log;
  Trace *trace;
  double cpu_seconds;
} StepSequence;

// Runs a program under the sequence's limits, and gives its output, or NULL unless it succeeded.
// The output is not added to the log. The caller frees it.
char *step_sequence_run(StepSequence *sequence, const GPtrArray *argv);

// Runs the step, or restores its outputs from the cache. Says whether it succeeded.
gboolean build_step_run(const BuildStep *step, StepSequence *sequence);
