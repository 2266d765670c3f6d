// Running batches on this machine, in a worker that is kept from one to the next.
#pragma once

#include "model/machine.h"
#include "model/trial.h"

typedef struct Executor Executor;

// Returns at once; the worker starts the driver meanwhile. `scratch` must outlive it.
Executor *executor_start(const char *scratch);

// The same under the compatibility set in the directory `set`, or for NULL the system's driver.
Executor *executor_start_under(const char *scratch, const char *set);

// Ends the worker, and so frees the GPU. The next run starts another.
void executor_rest(Executor *executor);
void executor_free(Executor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Executor, executor_free)

// Waits for the worker to say what it found. The machine belongs to the executor.
const Machine *executor_machine(Executor *executor);

// Told of each trial, which it may amend, and of a NULL trial whenever the worker falls quiet.
typedef void (*TrialSink)(size_t job, Trial *trial, gpointer data);

// Runs a manifest (see model/job.h). Jobs that a lost worker leaves unanswered get an error each.
void executor_run(Executor *executor, const json_t *manifest, TrialSink sink, gpointer data);

// What a worker finds on this machine. The caller frees it.
Machine *executor_look(void);
