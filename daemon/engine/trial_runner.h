// Trying tasks: compile them on every core, run them as one batch a driver, and store each trial.
#pragma once

#include "base/scratch.h"
#include "db/db.h"
#include "engine/drivers.h"
#include "engine/plan.h"

typedef struct {
  const Home *home;
  Db *db;
  char *cache;        // of compiles
  gboolean temporary; // its database and cache go with it
  Scratch *scratch;
  Builder *builder;
  GPtrArray *pools;
  GPtrArray *visited; // Drivers, for the first so many pools
  Drivers *drivers;   // of the pool where tasks are tried now,
  Executor *executor; // and its executor under the system's driver
  gint64 run;         // when it was opened; marks the trials of one sweep
  guint threads;
  guint trials;     // for each cell; 0 leaves it to the probes
  gboolean packing; // what needs a GPU is left waiting
  gboolean usual;   // the cells are those of a sweep with no --at
  guint runs;       // trials of the run stage so far
  GMutex lock;      // guards the database while threads compile
} TrialRunner;

// Starts the driver in the background. `threads` may be 0 for the configured number. With `here`,
// no cluster is used.
TrialRunner *trial_runner_open(const Home *home, guint threads, gboolean here, GError **error);
void trial_runner_close(TrialRunner *runner);

// A runner for this machine that leaves neither trials nor compiles behind. It takes over the GPU
// from `parent`.
TrialRunner *trial_runner_open_temporary(const TrialRunner *parent, GError **error);

// Empties the database of a temporary runner.
gboolean trial_runner_forget(TrialRunner *runner, GError **error);

// The machine of the present pool, or NULL when nothing can be run there.
const Machine *trial_runner_machine(const TrialRunner *runner, GError **error);

// Gives each task its trials, reusing cached compiles. With `again`, gives each one more, in a
// fresh process.
gboolean trial_runner_try(TrialRunner *runner, const GPtrArray *tasks, gboolean again,
                          GError **error);

// How many times the task is run.
guint trial_runner_trials_for(const TrialRunner *runner, const Task *task);

// Adds to `cell` the GPU and driver that the task's runs on this machine are stored under.
void trial_runner_stamp(TrialRunner *runner, const Task *task, Cell *cell);

// Goes to the pool of that number, if there is one. A pack is made for the first only.
gboolean trial_runner_use_pool(TrialRunner *runner, guint number);
