// The kernel processes of one GPU (see kernel_process.h). One of them runs kernels. Starting or
// ending a process takes far longer than a kernel, so once they are being used up, spares start
// and spent ones end in the background.
#pragma once

#include "worker/kernel_call.h"

typedef struct {
  const char *dir;        // where its processes work
  GPtrArray *env;         // of its processes; the pool frees it
  const Machine *machine; // what a new process must find

  Child *process;              // NULL until a kernel needs one
  gboolean open, used;         // it has a context; it has run a kernel
  GPtrArray *spares, *leaving; // Child: those that are starting, and those that are ending
  guint replaced;              // processes so far
  guint expected;              // kernels still to come that need a fresh process
  gboolean exclusive;          // the GPU did not take a second process
} KernelPool;

// The caller sets `env`, and before kernel_pool_open() also `machine`.
KernelPool *kernel_pool_new(const char *dir);
void kernel_pool_free(KernelPool *pool);

// Starts the first process, and gives the machine that it finds.
Machine *kernel_pool_discover(KernelPool *pool);

// Sees that there is an open process. Gives why there cannot be, for the caller to free, or NULL.
char *kernel_pool_open(KernelPool *pool);

// Gives up the process, which must not be running a kernel, for a fresh one.
void kernel_pool_replace(KernelPool *pool);

// Ends the process. Gives how it ended, or NULL if there was none.
ChildResult *kernel_pool_close(KernelPool *pool);

// Ends the spare and the spent processes, so that the current one has the GPU to itself.
void kernel_pool_end_others(KernelPool *pool);
