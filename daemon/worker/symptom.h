// Reading what a probe printed, and telling its failures from the environment's.
#pragma once

#include "model/job.h"

// Makes the trial a skip or an error, and returns TRUE, if CUDA error `code` is not the code's
// fault.
gboolean symptom_set_aside(Trial *trial, int code, const char *reason);

// Amends a pass or a fail by what was printed: repros often print an error and still exit 0.
// `output` has been through quotes_remove().
void symptom_judge_output(Trial *trial, const Job *job, const char *output, gboolean retry);

// Unless `control` passed, sets the trial aside.
void symptom_apply_control(Trial *trial, const Job *job, const Trial *control);
