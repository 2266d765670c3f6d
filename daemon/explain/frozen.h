// Front end or ptxas, for NVRTC. Its ptxas is built in, so its PTX is frozen and goes through the
// standalone assemblers of the nearest nvcc versions.
#pragma once

#include "explain/crossing.h"

typedef struct {
  Side front_ends[2];        // good, then bad; they borrow their versions
  const char *assemblers[2]; // nvcc versions; NULL where there is none
  Experiment *ptx[2];
  Experiment *ptx_of_other_headers[2]; // NULL if the probe reads no headers
} Frozen;

// Fetches the nearest nvcc versions, if a source is named. Call it before the catalog is read.
void frozen_fetch(const Home *home, const Question *question, const char *source);

// Chooses the versions, and adds the experiments that make the PTX.
Frozen frozen_begin(Inquest *inquest);

// Once those are tried: adds the four pairings.
Crossing frozen_cross(Inquest *inquest, const Frozen *frozen);

// Adds each front end with the other side's headers and ptxas. `ptxas` is from frozen_cross().
Crossing frozen_cross_front_end(Inquest *inquest, const Frozen *frozen, const Crossing *ptxas);

// Says so if the pair of versions had to be widened.
void frozen_claim_width(Inquest *inquest, const Frozen *frozen, const Crossing *crossing);
