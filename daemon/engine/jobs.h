// A built task as a job of a batch.
#pragma once

#include "engine/plan.h"
#include "model/job.h"

// Puts the job's files in the builder's cache.
Job *job_for(const Task *task, Builder *builder, guint trials, gboolean fresh_process,
             GError **error);

// Adds what the compile recorded (`build`, or NULL) to a trial of what it built.
void job_join_build(Trial *trial, const Trial *build);
