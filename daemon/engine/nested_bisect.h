// A bisection that goes on below each boundary: from a nightly to its commits, and from a merge to
// the commits of its branch. Like a bisection, it keeps no state besides its trials.
#pragma once

#include "engine/bisect.h"

// Searches the present GPU pool.
Bisection *nested_bisect_run(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                             GError **error);

// Adds the axis of `options` to the probe's, and searches every GPU pool.
Bisection *nested_bisect_everywhere(TrialRunner *runner, Probe *probe, const BisectOptions *options,
                                    GError **error);
