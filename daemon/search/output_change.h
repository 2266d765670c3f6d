// Whether versions that all pass print different things.
#pragma once

#include "search/verdict_types.h"

// Sets each passing version's `output_group`. If the groups differ and no version fails, sets the
// verdict's `output_differs`, and that of the versions that differ from the first; or from the
// last, if `bad` is the first. Adds to `wanted` and `unconfirmed` where more trials are needed.
void output_change_find(Verdict *verdict, const GPtrArray *tested, const char *bad,
                        const TrialLookup *lookup);
