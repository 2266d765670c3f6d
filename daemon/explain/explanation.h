// The experiments of one explanation, and what is claimed from them.
#pragma once

#include "explain/experiment.h"

typedef struct {
  ExperimentContext context;
  const BisectOptions *options;
  GPtrArray *experiments;
  Experiment *good, *bad; // the sides as they are; `good` may be NULL
  guint trials;           // that a pass takes
  json_t *json;           // the explanation so far
} Explanation;

// Adds an experiment on `side`. The format describes what is changed, and may be "".
Experiment *explanation_add(Explanation *explaining, const Side *side, const char *name,
                            const char *format, ...) G_GNUC_PRINTF(4, 5);

// The same for a side that is only compiled, to PTX or else to a cubin.
Experiment *explanation_add_product(Explanation *explaining, const Side *side, const char *name,
                                    gboolean ptx);

// Adds a claim that rests on the experiments in `cited`.
void explanation_claim(Explanation *explaining, Experiment *const *cited, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define CITING(...) ((Experiment *const[]){__VA_ARGS__, NULL})

// Sets the explanation's component and its summary.
void explanation_conclude(Explanation *explaining, const char *component, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// Whether the failure is one of the compile. A bad side that waits for a GPU has compiled.
gboolean explanation_at_compile(const Explanation *explaining);

// Whether the probe's own compiler makes machine code.
gboolean explanation_assembles(const Explanation *explaining);

// The toolkit that a side was tried with, or NULL.
const Install *explanation_toolkit(const Experiment *side);
