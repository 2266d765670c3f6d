// Finding where a project's build breaks by compiling only the file that fails.
#pragma once

#include "engine/bisect.h"

// The versions at which that file stops compiling, for the real search to try first. The list is
// empty if this would not pay, or finds nothing. The caller frees it.
GPtrArray *file_guide_find(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                           Bisection *bisection, GError **error);
