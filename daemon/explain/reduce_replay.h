// The passes that shrink a replay's recording: its answer, its grid and its data.
#pragma once

#include "explain/reducer.h"

// Does nothing for a probe that is no replay.
void reduce_replay(Reducer *reducer);
