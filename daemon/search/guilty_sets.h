// Finding the parts of a bad build that make a good one fail: files, or kernels.
#pragma once

#include "base/common.h"

typedef enum {
  MIX_UNKNOWN, // it did not link, or could not be tried
  MIX_PASSES,
  MIX_FAILS,
} MixResult;

typedef enum {
  MIX_SEARCHING,
  MIX_ALONE,      // to confirm that the bad parts break the good build
  MIX_MENDED,     // to confirm that the good parts mend the bad build
  MIX_INCOMPLETE, // to confirm that a set without one of its members does no harm
} MixPurpose;

// Tries the mix that has `bad_parts`, a list of names, from the bad side and the rest from the
// good.
typedef MixResult (*TryMix)(const GPtrArray *bad_parts, MixPurpose purpose, gpointer data);

// The caller has seen that none of `parts` passes, and that all of them fail. Gives a list of lists
// of their names, or NULL if the results do not fit together.
GPtrArray *guilty_sets_find(const GPtrArray *parts, TryMix try_mix, gpointer data);
