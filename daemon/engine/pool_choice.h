// Moving a bench from site to site. They take turns, and each has cells and verdicts of its own.
#pragma once

#include "engine/trial_runner.h"

// Goes to the site of that number, if there is one. A pack is made for the first alone.
gboolean pool_choose(TrialRunner *runner, guint number);

// Goes to the site that can add to a verdict with these `conditions` conditions. If none has its
// GPU, goes to the first and gives FALSE.
gboolean pool_choose_like(TrialRunner *runner, const json_t *conditions);
