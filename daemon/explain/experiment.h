// One side of a question, with one thing changed. Its trials are stored like any others, in a row
// of its own, so it can wait for a pack and be read again after the import.
#pragma once

#include "explain/question.h"

typedef struct {
  char *name, *description;
  Probe probe;     // a copy, with its own `variants`, `uses`, `source` and `content`
  Variant variant; // with its own flags
  char *file;      // owned; the path of other code that `probe` names, or NULL
  json_t *at;      // axis -> version
  guint trials;
  gboolean build_only;
  gboolean by_kind;      // another tool words its diagnostics, so they cannot be compared
  gboolean is_tool;      // it makes something to look at, and is shown only if it is cited
  const char *sanitizer; // a tool of compute-sanitizer, or NULL

  // See experiment_mix(); or all NULL.
  const Install *own, *donor;
  guint parts;
  Install *mixed; // owned; stands in for the toolkit

  Plan *plan; // once it has been tried
  Task *task;

  Result result;
  char *reason; // why it failed or was not run, or NULL
  int passes, failures;
  gint64 cell; // where its trials are, or 0
  Stage stage; // of its failure, like the next two
  Kind kind;
  GPtrArray *signatures;
} Experiment;

// Where experiments are tried.
typedef struct {
  TrialRunner *runner;
  Catalog *catalog;
  const Question *question;
  const Experiment *reference; // whose failure is the one that is hunted, once it is known
  Cell *machine;               // the GPU and driver of the bad side's trials, once they are known
} ExperimentContext;

// `side` as it is, for the caller to change.
Experiment *experiment_new(const Question *question, const Side *side, const char *name,
                           const char *description);
void experiment_free(Experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

// Gives it other code.
void experiment_set_source(Experiment *experiment, const char *source);

// Gives it the toolkit `own` with the `parts` (see mixed_toolkit.h) of `donor`, or excuses it.
void experiment_mix(Experiment *experiment, const Home *home, const Install *own,
                    const Install *donor, guint parts);

// Settles that it cannot be run.
void experiment_skip(Experiment *experiment, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Tries, as one batch, those that are new or now want more trials, and reads what all of them say.
gboolean experiments_try(ExperimentContext *context, const GPtrArray *experiments, GError **error);

// What its compile made, or NULL.
const char *experiment_artifact(const Experiment *experiment);

static inline gboolean experiment_is(const Experiment *experiment, Result result) {
  return experiment && experiment->result == result;
}
