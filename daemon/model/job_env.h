// The environment of a program, a script or a project's command.
#pragma once

#include "model/job.h"

// Adds our whole environment to a worker's, in a form that has no effect on the worker itself.
void job_env_pass_shell(GPtrArray *env);
// The variables of the shell that the command was typed at.
GPtrArray *job_env_shell(void);
// A digest of those that can matter to a build or a test. The caller frees it.
char *job_env_shell_digest(void);

// `base` is a clean environment with the job's library path, and is taken. `work` is the temporary
// directory of this one trial.
GPtrArray *job_env_new(const Job *job, GPtrArray *base, const char *work);
// `text` with each mention of the user's project turned into one of the job's copy of it.
char *job_env_in_copy(const Job *job, const char *text);
// What a job printed, with the user's own paths, and without the values of the shell's secrets.
char *job_env_clean_output(const Job *job, const char *output);
