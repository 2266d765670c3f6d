// The task of one side of a question, with one thing replaced: a role of its toolchain, its driver,
// a flag or its code. Its trials are stored like any others, in a row of its own, so it can wait
// for a pack and be read again after the import.
#pragma once

#include "explain/question.h"

typedef struct Experiment {
  char *name, *description;

  // What its task is made from. The caller changes these before it is first tried.
  const Probe *probe; // the question's, unless it has been edited
  Variant variant;    // with its own flags
  Toolchain *toolchain;
  const char *driver; // the version of a driver, or NULL for the system's
  guint trials;
  const struct Experiment *like; // its unchanged side, if one trial that agrees is enough; or NULL
  gboolean build_only;
  gboolean shares_process; // with other kernels, as in a sweep
  gboolean in_steps;       // see BuildSpec
  gboolean by_kind;        // another tool words its diagnostics, so they cannot be compared
  gboolean is_tool;        // it makes something to look at, and is shown only if it is cited
  const char *sanitizer;   // a tool of compute-sanitizer, or NULL
  const char *wrapper_dir; // see BuildSpec
  const char *launch_dir;  // see Job

  Probe *edited; // see experiment_edit_probe(); or NULL
  char *file;    // owned; the path of other code that `edited` names, or NULL
  Row *row;      // once it has been tried
  Task *task;    // the same, and NULL if it cannot be run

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
  const Experiment *reference; // whose failure is the target, once it is known
  Cell *machine;               // the GPU and driver of the bad side's trials, once they are known
} ExperimentContext;

// `side` as it is, for the caller to change.
Experiment *experiment_new(const ExperimentContext *context, const Side *side, const char *name,
                           const char *description);
void experiment_free(Experiment *experiment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiment, experiment_free)

// For an experiment that changes the probe itself. Gives a probe of the experiment's own, whose
// numbers and pointers the caller may overwrite; what they point to is still the question's.
Probe *experiment_edit_probe(Experiment *experiment);

// The same, with other code.
Probe *experiment_set_source(Experiment *experiment, const char *source);

// Settles that it cannot be run.
void experiment_skip(Experiment *experiment, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Its task, which is made if need be; NULL if it cannot be run.
Task *experiment_task(const ExperimentContext *context, Experiment *experiment);

// Tries, as one batch, those that are new or now want more trials, and reads what all of them say.
gboolean experiments_try(ExperimentContext *context, const GPtrArray *experiments, GError **error);

// What its compile made, or NULL.
const char *experiment_artifact(const Experiment *experiment);

static inline gboolean experiment_is(const Experiment *experiment, Result result) {
  return experiment && experiment->result == result;
}
