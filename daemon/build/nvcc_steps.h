// An nvcc command as the steps that its --dryrun lists.
#pragma once

#include "build/build_step.h"

// Which step nvcc runs with this shell command, if it is one that has a name.
CompileStage nvcc_steps_stage(const char *command);

// Runs the nvcc command `argv` step by step. `prefix` is the toolkit that this nvcc belongs to.
// FALSE when the command cannot be split or a step fails; only nvcc itself can then give the
// outcome.
gboolean nvcc_steps_run(const GPtrArray *argv, const char *prefix, StepSequence *sequence);
