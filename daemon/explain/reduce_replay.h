// The passes that shrink a replay's recording: its answer, its grid and its data.
#pragma once

#include "explain/reducer.h"

// These do nothing for a probe that is no replay. The first shrinks the answer and the grid.
void reduce_replay_launch(Reducer *reducer);
void reduce_replay_memory(Reducer *reducer);
