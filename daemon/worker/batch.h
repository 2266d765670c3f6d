// Running the jobs of a manifest (see model/job.h), whoever carried it here.
#pragma once

#include "worker/gpu_runner.h"

// Told of each trial as it ends, which it may amend; never by two threads at once.
typedef void (*BatchSink)(size_t job, Trial *trial, gpointer data);

void batch_run(GpuRunner *runner, const json_t *manifest, BatchSink sink, gpointer data);

// One trial of one job with nothing else running, tried again if it errs. NULL once told to stop.
Trial *batch_try(GpuRunner *runner, const json_t *job, gboolean alone);

// The line that reports a trial.
json_t *batch_line(size_t job, const Trial *trial);

// SCRATCH_DIR: says what machine this is, then runs each manifest that it hears. {} ends an answer.
int batch_main(char **args);
