// Running batches on one GPU pool, under one driver.
#pragma once

#include "execute/gpu_pool.h"
#include "model/job.h"

typedef struct Executor Executor;

// Returns at once; on this machine, a worker starts the driver meanwhile. `compat` is the directory
// of a compat driver, or NULL for the system's driver. Borrows `pool` and `scratch`.
Executor *executor_start(const GpuPool *pool, const char *scratch, const char *compat);

// Ends the worker, and so frees the GPU. The next run starts another.
void executor_rest(Executor *executor);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)

// Waits for a worker there to say what it found. The machine belongs to the executor.
const Machine *executor_machine(Executor *executor);

// Why nothing at all can be run there, such as a cluster that refuses our jobs; or NULL.
const char *executor_failure(Executor *executor);

// Told of each trial, which it may amend, and of a NULL trial whenever the worker falls quiet.
typedef void (*TrialSink)(size_t job, Trial *trial, gpointer data);

// Runs a batch, and counts each job's `trials` down as they come. Jobs that a lost worker leaves
// unanswered get an error each.
void executor_run(Executor *executor, Batch *batch, TrialSink sink, gpointer data);

// What a worker finds on this machine. The caller frees it.
Machine *executor_look(void);
