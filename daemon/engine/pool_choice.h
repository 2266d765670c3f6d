// Finding the GPU pool that a verdict belongs to. Each pool has cells and verdicts of its own.
#pragma once

#include "engine/trial_runner.h"

// Goes to the pool that can add to a verdict with these `conditions`. If none has its
// GPU, goes to the first and gives FALSE.
gboolean pool_choose_like(TrialRunner *runner, const json_t *conditions);
