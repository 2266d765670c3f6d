// Running the jobs of a batch, however it came here.
#pragma once

#include "worker/gpu_runner.h"

// Told of each trial as it ends, which it may amend; never by two threads at once.
typedef void (*BatchSink)(size_t job, Trial *trial, gpointer data);

void batch_run(GpuRunner *runner, const Batch *batch, BatchSink sink, gpointer data);

// One trial of one job with nothing else running, repeated after an error. NULL once told to stop.
Trial *batch_try(GpuRunner *runner, const Job *job, gboolean fresh_process);

// SCRATCH_DIR: says what machine this is, then runs each manifest that it hears. {} ends an answer.
int batch_main(char **args);
