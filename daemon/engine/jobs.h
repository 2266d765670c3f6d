// A built task as a job of a batch (see model/job.h).
#pragma once

#include "engine/plan.h"

// Puts the job's files in `cache`.
json_t *job_for(const Task *task, const char *cache, guint trials, gboolean alone, GError **error);

// Adds what the compile recorded (`build`, or NULL) to a trial of what it built.
void job_join_build(Trial *trial, const Trial *build);
