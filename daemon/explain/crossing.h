// Swapping one part of the toolkit between the two sides.
#pragma once

#include "explain/inquest.h"

typedef enum {
  SWAY_NONE,    // the probe makes no use of the part
  SWAY_UNKNOWN, // the swaps could not be tried
  SWAY_FOLLOWS, // the failure goes where the part goes
  SWAY_STAYS,   // it stays with the rest
  SWAY_JOINT,   // the two swaps disagree
} Sway;

typedef struct {
  const char *component, *words;
  Experiment *good, *bad; // the two sides; NULL when there is no crossing
  Experiment *bad_part;   // the good side with the bad side's part
  Experiment *good_part;  // and the reverse
} Crossing;

Crossing crossing_of_headers(Inquest *inquest);
Crossing crossing_of_libraries(Inquest *inquest);
Crossing crossing_of_ptxas(Inquest *inquest); // for nvcc

// Claims what the crossing shows.
Sway crossing_conclude(Inquest *inquest, const Crossing *crossing);

// The passing and the failing experiment that differ only in the part. For SWAY_FOLLOWS.
void crossing_pair(const Crossing *crossing, Experiment **passing, Experiment **failing);
