// The alert for a probe that a run could test before, and now cannot. Such a probe gives no
// failure, so its verdict would go on saying what it said.
#pragma once

#include "db/runs.h"
#include "engine/sweep.h"

// Notes, for each variant of `probes`, a change in whether `sweep` could test it, and queues the
// alerts.
void blocked_review(TrialRunner *runner, const Run *run, const GPtrArray *probes,
                    const Sweep *sweep);
