// The experiments of one explanation, and what is claimed from them.
#pragma once

#include "explain/experiment.h"

typedef struct {
  ExperimentContext context;
  const BisectOptions *options;
  GPtrArray *experiments;
  Experiment *good, *bad;   // the sides as they are; `good` may be NULL
  guint trials;             // how many must pass for an experiment to pass
  gboolean is_steady;       // the bad side has failed to compile each of several times
  Explanation *explanation; // what has been concluded so far
} ExperimentSet;

// Adds an experiment on `side`. The format describes what is changed, and may be "".
Experiment *experiment_set_add(ExperimentSet *set, const Side *side, const char *name,
                               const char *format, ...) G_GNUC_PRINTF(4, 5);

// The same for a side that is only compiled, to PTX or else to a cubin.
Experiment *experiment_set_add_product(ExperimentSet *set, const Side *side, const char *name,
                                       gboolean ptx);

// Gives all its trials to each experiment whose first one went against its side. Says whether
// there was any.
gboolean experiment_set_repeat_changes(ExperimentSet *set);

// Adds a claim that rests on the experiments in `cited`.
void experiment_set_claim(ExperimentSet *set, Experiment *const *cited, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define CITING(...) ((Experiment *const[]){__VA_ARGS__, NULL})

// Sets the explanation's component and its summary.
void experiment_set_conclude(ExperimentSet *set, Culprit component, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Whether the bad side fails to compile. One that waits for a GPU has compiled.
gboolean experiment_set_fails_to_compile(const ExperimentSet *set);

// Whether the probe's own compiler makes machine code.
gboolean experiment_set_assembles(const ExperimentSet *set);

// The toolkit that a side was tried with, or NULL.
const Install *experiment_set_toolkit(const Experiment *side);
// The CUDA files that the two sides were seen to use. The caller frees the list.
GPtrArray *experiment_set_files_used(const ExperimentSet *set);
