// Reading what a probe printed, and telling its failures from the environment's.
#pragma once

#include "model/trial.h"

// Makes the trial a skip or an error, and returns TRUE, if CUDA error `code` is not the code's
// fault.
gboolean symptom_excuse(Trial *trial, int code, const char *reason);

// Amends a pass or a fail by what was printed, and stores the log. Repros often print an error and
// still exit 0.
void symptom_judge_output(Trial *trial, const json_t *job, const char *output, gboolean retry);

// Unless `control` passed, sets the trial aside. `what` names the control.
void symptom_apply_control(Trial *trial, const Trial *control, const char *what);
