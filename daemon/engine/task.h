// The work on one cell, and what has come of it in this sweep.
#pragma once

#include "build/build.h"
#include "model/cell.h"

typedef struct {
  BuildSpec spec;
  Row *row;
  GHashTable *installs; // axis -> Install
  Cell *cell;           // without a GPU or driver, which only running adds
  Install *compat;      // the compatibility set to run under; NULL for the system's driver
  Cell *asked;          // the cell with the driver that is asked for
  char *label;          // for progress
  char *skip_reason;    // why it is skipped untried, or NULL

  guint trials;          // how many times to run it; 0 leaves that to the bench
  gboolean afresh;       // its compile is not taken from the cache
  guint compiles;        // side by side; 0 for one
  gboolean alone;        // each in a fresh process
  gboolean build_only;   // a compile that passes ends it
  const char *sanitizer; // the compute-sanitizer tool to run it under, or NULL

  GPtrArray *builds; // owns every Built; shared by the tasks that differ only in their driver
  Built *built;
  Trial *shown;      // the trial that stands for it; NULL while it has none
  Cell *ran_in;      // the cell of its run-stage trials, or NULL
  gboolean waiting;  // it is built, and no GPU is here to run it
  gboolean left_out; // it is not due in this sweep,
  Outcome stored;    // and this is how it last came out

  gboolean failed_before; // so that its failure is no news
  char *signature_before; // of an earlier skip or pass that may count as a failure; or NULL
} Task;

void task_free(Task *task);

// How it came out; waiting while it has no trial.
Outcome task_outcome(const Task *task);

gboolean task_runs(const Task *task);
gboolean task_needs_gpu(const Task *task);

// Whether its runs are stored under a driver. A script may use the GPU without saying so.
gboolean task_meets_driver(const Task *task);

// Makes a pass or a fail an error, if one of the task's versions is no longer what its cell names.
void task_check_versions(const Task *task, Trial *trial);

// The cell to show for the task: that of its runs, if it has any.
const Cell *task_cell(const Task *task);
