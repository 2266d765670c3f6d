// A steady failure in a probe that also fails at times on the other versions.
#pragma once

#include "search/verdict_types.h"

// If the versions that never pass have failed too often in a row for the others' rate, makes them
// the only bad ones and returns TRUE. Otherwise adds to `wanted` those that could settle it.
gboolean flaky_background_separate(Verdict *verdict, const GPtrArray *tested);
