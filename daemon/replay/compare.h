// Telling a wrong result from one that is rounded differently, in memory whose types are not known.
#pragma once

#include "replay/recording.h"

typedef struct {
  const Region *region;
  const uint32_t *wanted, *got;
  double usual_float, usual_double; // the usual size of `wanted` as such numbers; 0 if it has none
  bool saw_rounding;
} Comparison;

// Compares `got` with the region's answer.
Comparison compare_begin(const Region *region, const uint32_t *got);
// Moves `*word` on to the first checked word, from there, that differs by more than rounding.
bool compare_next(Comparison *comparison, size_t *word);
