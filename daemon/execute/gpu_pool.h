// Identical GPUs that batches can be run on: those of one model in this machine, or the nodes
// of one partition and constraint of a Slurm cluster.
#pragma once

#include "base/home.h"
#include "model/machine.h"

typedef struct {
  const Home *home;             // NULL for this machine
  char *devices;                // here: CUDA_VISIBLE_DEVICES, or NULL for our own
  char *partition, *constraint; // on the cluster; "" leaves it to Slurm
  char *name;
} GpuPool;

// The cluster's pools; or, where none is configured or `here` is set, this machine's first.
GPtrArray *gpu_pool_list(const Home *home, gboolean here);

// Adds a pool for each other model of GPU that the first pool of this machine has found.
void gpu_pool_add_models(GPtrArray *pools, const Machine *machine);
