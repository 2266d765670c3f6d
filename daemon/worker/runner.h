// What running a batch needs: a place to work, the machine, and the kernel host.
#pragma once

#include "base/child.h"
#include "model/machine.h"
#include "model/trial.h"

typedef struct {
  const char *scratch;
  const char *base; // where the manifest's relative paths start
  Machine *machine;
  Child *host; // NULL until a kernel needs one
  gboolean host_open, host_used;
  GHashTable *sound_controls; // paths of the control programs that have passed
  GMutex lock;                // guards sound_controls
} Runner;

// Starts a host, which finds out what machine this is.
Runner *runner_new(const char *scratch, const char *base);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

// Starts a host if there is none. Gives why it cannot be used, for the caller to free, or NULL.
char *runner_open_host(Runner *runner);

// Ends the host. Gives how it ended, or NULL if there was none.
ChildResult *runner_close_host(Runner *runner);

// The absolute path of one of a job's files. The caller frees it.
char *runner_file(const Runner *runner, const json_t *job, const char *name);

// The environment of a child that may use the GPU, with `libraries` on its library path: after a
// compatibility set, and before the system's driver.
GPtrArray *runner_env(const char *dir, const GPtrArray *libraries);

// The memory cap for whatever is run: half of the machine's.
guint64 runner_memory(void);
