// The work on one cell: a variant of a probe, a toolchain and a driver.
#pragma once

#include "build/build.h"
#include "build/toolchain.h"
#include "model/machine.h"

// Where tasks are going to be tried.
typedef struct {
  Catalog *catalog;
  const Machine *machine;
  const char *arch; // the target that the user asked for, such as "sm_90"; or NULL
  gboolean packing; // what needs a GPU will run on another machine
} TaskContext;

// How a task is to be tried. Its maker may change this between tries.
typedef struct {
  guint trials;           // how many times to run it; 0 leaves that to the runner and the probe
  guint compile_trials;   // the same, where a compile is the whole trial
  guint compiles_at_once; // 0 for one
  gboolean recompile;     // its compile is not taken from the cache
  gboolean fresh_process; // for each run
  gboolean build_only;    // a compile that passes ends it
  const char *sanitizer;  // the compute-sanitizer tool to run it under, or NULL
  const char *launch_dir; // see Job
} TaskRequest;

typedef struct Task {
  // What it is. task_new() settles these.
  Toolchain *toolchain;
  Install *mixed;    // the toolkit of links that a toolchain of several toolkits needs; or NULL
  BuildSpec spec;    // the toolchain as the builder takes it
  Row *row;          // borrowed
  Cell *cell;        // without a GPU or driver, which only running adds
  Install *compat;   // the compat driver to run under; NULL for the system's driver
  Cell *asked;       // the cell with the driver that is asked for
  char *label;       // "k on nvcc 13.0.88"
  char *skip_reason; // why it is skipped untried, or NULL

  gboolean is_timed;     // see task_set_baseline()
  struct Task *baseline; // NULL if it is its own

  TaskRequest request;

  // What has come of it. The trial runner sets these.
  GPtrArray *builds; // owns every Built; shared by the tasks that differ only in their driver
  Built *built;      // the latest
  Trial *shown;      // the trial that stands for it; NULL while it has none
  Cell *ran_in;      // the cell of its run-stage trials, or NULL
  gboolean waiting;  // it is built, and no GPU is here to run it
  GPtrArray *libraries_got; // the lists of those that were supplied after a run had lacked them

  // What a sweep knows of it from earlier runs.
  gboolean left_out;      // it is not due in this sweep,
  Outcome stored;         // and this is how it last came out
  gboolean failed_before; // so that its failure is not new
  char *signature_before; // of an earlier skip or pass that may count as a failure; or NULL
} Task;

// Gives `toolchain` the target and the host compiler that the variant needs.
gboolean task_complete_toolchain(const TaskContext *context, const Probe *probe,
                                 const Variant *variant, Toolchain *toolchain, GError **error);

// Copies `toolchain`, which must be complete, and borrows the rest. `driver` is a compat driver, or
// NULL for the system's. Fails only if the toolchain mixes toolkits that cannot be mixed.
Task *task_new(const Probe *probe, const Variant *variant, const Toolchain *toolchain,
               Install *driver, Row *row, const TaskContext *context, GError **error);
void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

// Makes it a trial of a slowdown, against that version of `axis`. Takes `baseline`, which is that
// version's task, or NULL if that is `task` itself.
void task_set_baseline(Task *task, Task *baseline, const char *axis, const Install *version);
// Whether it is its compile that is timed.
gboolean task_times_compile(const Task *task);

// How it came out; waiting while it has no trial.
Outcome task_outcome(const Task *task);

// Whether it fails where a sweep knew of no failure.
gboolean task_fails_anew(const Task *task);

gboolean task_runs(const Task *task);
gboolean task_needs_gpu(const Task *task);

// Whether its runs are stored under a driver. A script may use the GPU without saying so.
gboolean task_meets_driver(const Task *task);

// Makes a pass or a fail an error, if one of the task's versions is no longer what its cell names.
void task_check_versions(const Task *task, Trial *trial);

// The cell to show for the task: that of its runs, if it has any.
const Cell *task_cell(const Task *task);
