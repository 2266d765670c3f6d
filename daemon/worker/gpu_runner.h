// What running jobs on one GPU needs: a place to work, the machine, and kernel processes.
#pragma once

#include "worker/kernel_pool.h"

// Halves the time that making and ending a context take, and runs all streams as one.
#define ONE_CONNECTION "CUDA_DEVICE_MAX_CONNECTIONS=1"

typedef struct {
  const char *scratch;
  const char *base; // where the manifest's relative paths start
  Machine *machine;
  char *devices;    // CUDA_VISIBLE_DEVICES with its own GPU first; NULL if there is only one
  GPtrArray *cards; // the first runner's: itself, and one for each other GPU of its model
  KernelPool *kernels;

  GHashTable *passed_controls; // paths of the control programs that have passed
  GMutex lock;                 // guards passed_controls
} GpuRunner;

// Starts a kernel process, which finds out what machine this is.
GpuRunner *gpu_runner_new(const char *scratch, const char *base);
void gpu_runner_free(GpuRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuRunner, gpu_runner_free)

// The absolute path of one of a job's files. The caller frees it.
char *gpu_runner_file(const GpuRunner *runner, const Job *job, const char *name);

// The environment of a child that may use the GPU, with `libraries` on its library path: after a
// compat driver, and before the system's driver. With `only_own`, it sees no other GPU.
GPtrArray *gpu_runner_env(const GpuRunner *runner, const char *dir, const GPtrArray *libraries,
                          gboolean only_own);
