// When a boundary may be reported, and which versions need another trial first.
#pragma once

#include "search/verdict_types.h"

// Adds to the verdict's `unconfirmed` and `wanted`. `tested` has its good and bad versions.
void confirmation_check(Verdict *verdict, const GPtrArray *tested, const TrialLookup *lookup);

// Whether a version has come out as it stands at least twice, once in a fresh process.
gboolean confirmation_is_repeated(const VersionResult *result);

// Whether a boundary lies at a limit, with values on its two sides that only noise may set apart.
gboolean confirmation_within_noise(const GPtrArray *tested);
