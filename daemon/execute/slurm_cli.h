// Slurm's own commands. A job is known by its name, which is chosen before it is submitted, so none
// can be lost track of.
#pragma once

#include "execute/gpu_pool.h"

// Submits `script`, which lies in the job's directory, as an array of `tasks`.
gboolean slurm_cli_submit(const GpuPool *pool, const char *name, const char *script, guint tasks,
                          const GPtrArray *excluded_nodes, GError **error);

// Whether any task may still run. `*waiting`, for the caller to free, is why none does yet, or
// NULL.
gboolean slurm_cli_has(const Home *home, const char *name, char **waiting);

// Whether a submission was refused for a limit on the jobs of a user, or on the tasks of an array.
gboolean slurm_cli_refused_size(const GError *error);

// Whether our user has any job in the queue, ours or not.
gboolean slurm_cli_has_own_jobs(const Home *home);

void slurm_cli_cancel(const Home *home, const char *name);

// Whether Slurm knows the pool, and has a node for it.
gboolean slurm_cli_check(const GpuPool *pool, GError **error);
