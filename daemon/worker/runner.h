// What running jobs on one GPU needs: a place to work, the machine, and the kernel host.
#pragma once

#include "base/child.h"
#include "model/machine.h"
#include "model/trial.h"

typedef struct {
  const char *scratch;
  const char *base; // where the manifest's relative paths start
  Machine *machine;
  char *devices;    // CUDA_VISIBLE_DEVICES with its own GPU first; NULL if there is only one
  GPtrArray *cards; // the first runner's: itself, and one for each other GPU of its model

  Child *host; // NULL until a kernel needs one
  gboolean host_open, host_used;
  GPtrArray *spares, *leaving; // Child: hosts that are starting, and hosts that are ending
  guint replaced;              // hosts so far
  gboolean exclusive;          // the GPU did not take a second host

  GHashTable *sound_controls; // paths of the control programs that have passed
  GMutex lock;                // guards sound_controls
} Runner;

// Starts a host, which finds out what machine this is.
Runner *runner_new(const char *scratch, const char *base);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

// The absolute path of one of a job's files. The caller frees it.
char *runner_file(const Runner *runner, const json_t *job, const char *name);

// The environment of a child that may use the GPU, with `libraries` on its library path: after a
// compatibility set, and before the system's driver. With `only_own`, it sees no other GPU.
GPtrArray *runner_env(const Runner *runner, const char *dir, const GPtrArray *libraries,
                      gboolean only_own);

// The memory cap for whatever is run: half of the machine's.
guint64 runner_memory(void);
