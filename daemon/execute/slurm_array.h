// One job array, and its directory in the home: a manifest for each task that has not been
// answered, and the answers as they come (see worker/slurm_task.h). Whoever waits for it holds the
// directory's lock.
#pragma once

#include "execute/backend.h"

typedef struct {
  const Home *home;
  char *dir, *name;
  int lock;
  GHashTable *tasks; // the path of each unanswered one, without its suffix -> its Batch
} SlurmArray;

// Submits a task for as many of `batches` as Slurm's limits allow, and takes those out of the
// list. If the user's other jobs leave no room, it waits for them.
SlurmArray *slurm_array_submit(const Executor *executor, GPtrArray *batches, GError **error);

// Takes over the arrays that nobody waits for. Those that are too old to be of use are ended.
GPtrArray *slurm_array_abandoned(const Home *home);

// Told of an answer, which is forgotten once this returns.
typedef void (*SlurmArraySink)(const Batch *batch, const json_t *answer, gpointer data);

// Waits until every task has answered or left the queue, or we are told to stop. Gives what became
// of one that did not answer, for the caller to free; or NULL.
char *slurm_array_await(SlurmArray *array, const GpuPool *pool, SlurmArraySink sink, gpointer data);

// Cancels what is left of it, and removes its directory.
void slurm_array_end(const SlurmArray *array);

// Without slurm_array_end(), it is left for a later command.
void slurm_array_free(SlurmArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmArray, slurm_array_free)
