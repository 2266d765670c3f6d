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

typedef enum {
  SWAP_CCCL,
  SWAP_HEADERS, // all of the toolkit's, CCCL too
  SWAP_BUILTIN, // the header inside NVRTC
  SWAP_PTXAS,
  SWAP_NVLINK,
  SWAP_FATBINARY,
  SWAP_LIBRARIES,
  SWAP_FRONT_END,
  SWAPS
} Swap;

typedef struct {
  const char *name;      // in the names of its experiments
  const char *component; // in the explanation
  const char *words;     // in sentences
  guint parts;           // see parts.h
} SwapKind;

extern const SwapKind swap_kinds[SWAPS];

typedef struct {
  Experiment *good, *bad; // the two sides; NULL when there is no crossing
  Experiment *bad_part;   // the good side with the bad side's part
  Experiment *good_part;  // and the reverse
} Crossing;

// Whether the probe can read the headers that SWAP_CCCL or SWAP_HEADERS replaces.
gboolean crossing_reads(const Inquest *inquest, Swap headers);

// Adds the two swaps of a part. Of NVRTC, only the headers can be swapped in this way.
Crossing crossing_of_part(Inquest *inquest, Swap swap);

// The same experiments, read as swaps of all that `crossing` leaves in place.
Crossing crossing_of_rest(const Crossing *crossing);

// Claims what the crossing shows.
Sway crossing_conclude(Inquest *inquest, const Crossing *crossing, Swap swap);

// The passing and the failing experiment that differ only in the part. For SWAY_FOLLOWS.
void crossing_pair(const Crossing *crossing, Experiment **passing, Experiment **failing);
