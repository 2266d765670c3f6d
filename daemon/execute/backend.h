// What an executor needs from a back end, which takes its batches to a worker.
#pragma once

#include "base/child.h"
#include "execute/executor.h"

typedef struct Backend Backend;

struct Executor {
  const Backend *backend;
  const GpuPool *pool;
  const char *scratch;
  char *compat;
  Machine *machine;
  char *failure;
  Child *worker;             // here: kept from one batch to the next
  GPtrArray *excluded_nodes; // on a cluster: nodes that are unlike `machine`
};

// A batch on its way. Each job's `trials` are those that are still to come.
typedef struct {
  Batch *batch;
  TrialSink sink;
  gpointer data;
  guint attempt; // from 0
} Delivery;

// Hands on a trial as one of `job`, unless that has all of its own.
void delivery_take(const Delivery *delivery, size_t job, Trial *trial);
gboolean delivery_is_done(const Delivery *delivery);

struct Backend {
  guint attempts;
  void (*start)(Executor *executor); // may be NULL
  Machine *(*discover)(Executor *executor);
  // Gives why some trials may not have come, for the caller to free; or NULL.
  char *(*attempt)(Executor *executor, const Delivery *delivery);
};

extern const Backend backend_local, backend_slurm;
