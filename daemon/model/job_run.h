// Running a job's command once, under the tracer. A worker runs trials this way, and the builder a
// project's build.
#pragma once

#include "base/child.h"
#include "model/tree_notes.h"
#include "model/uses.h"

typedef struct {
  const Job *job;
  const char *work;    // the temporary directory; a job without a tree runs there
  TreeNotes *notes;    // of the job's tree, or NULL
  ChildResult *result; // its output is without the source that tools quote
  char *printed;       // the whole output
  Uses *uses;
} JobRun;

// `base` is as for job_env_new(). `xtrace` is as for quotes_remove(). The caller holds the lock of
// the job's tree.
JobRun *job_run_new(const Job *job, const GPtrArray *argv, GPtrArray *base, const char *work,
                    gboolean xtrace, GError **error);
void job_run_free(JobRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobRun, job_run_free)

// Concludes the trial by how the command ended; an exit status other than 0 is a failure of `kind`.
// `retry` says that an attempt has just ended in an error, and that nothing else is running now.
void job_run_judge_end(const JobRun *run, Trial *trial, Kind kind, gboolean retry);
// Sets a failure of that kind aside if it only shows that something is not there.
void job_run_check_absence(const JobRun *run, Trial *trial, Kind kind);
// Applies the proof of use, and gives the trial its log. Call it last.
void job_run_finish(const JobRun *run, Trial *trial);
