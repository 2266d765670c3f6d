// Slurm's own commands. A job is known by its name, which is chosen before it is submitted, so none
// can be lost track of.
#pragma once

#include "execute/site.h"

// Submits `script`, which lies in the job's directory, as an array of `tasks`.
gboolean queue_submit(const Site *site, const char *name, const char *script, guint tasks,
                      const GPtrArray *shunned, GError **error);

// Whether any task may still run. `*waiting`, for the caller to free, is why none does yet, or
// NULL.
gboolean queue_has(const Home *home, const char *name, char **waiting);

// Whether a submission was refused for a limit on the jobs of a user, or on the tasks of an array.
gboolean queue_refused_size(const GError *error);

// Whether our user has any job in the queue, ours or not.
gboolean queue_has_own_jobs(const Home *home);

void queue_cancel(const Home *home, const char *name);

// Whether Slurm knows the site, and has a node for it.
gboolean queue_check(const Site *site, GError **error);
