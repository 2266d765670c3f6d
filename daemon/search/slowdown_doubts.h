// What the ratios of a timed series say besides which versions are slower than the baseline.
#pragma once

#include "search/verdict_types.h"

// Whether the target failure is to be slower. `bad` is as for verdict_decide().
gboolean slowdown_doubts_is_target(const Series *series, const char *bad);

// Sets verdict->faster, and gives DOUBT_SLOPE, DOUBT_BASELINE or DOUBT_NONE.
Doubt slowdown_doubts_check(Verdict *verdict, const GPtrArray *tested);
