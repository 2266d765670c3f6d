// Making a probe smaller.
#pragma once

#include "explain/question.h"

typedef struct {
  char *path; // of the reduced probe; the caller frees it
  guint lines_before, lines_after, candidates;
  gboolean finished; // FALSE when it was stopped, or C-Vise is not installed
} Reduction;

// The best so far is always at `output`, or for NULL beside the probe. No file is overwritten.
// `seconds` may be 0 for no limit. Being stopped is not an error.
gboolean reduce_run(TrialRunner *runner, const Question *question, const Overrides *overrides,
                    const char *output, double seconds, Reduction *reduction, GError **error);
