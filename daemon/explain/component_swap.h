// Swapping one part of the toolkit between the two sides. Each part gets two experiments: the good
// side with the bad side's part, and the reverse. The failure either follows the part or stays.
#pragma once

#include "explain/experiment_set.h"

typedef enum {
  SWAP_RESULT_NONE,    // the probe makes no use of the part
  SWAP_RESULT_UNKNOWN, // the swaps could not be tried
  SWAP_RESULT_FOLLOWS, // the failure goes where the part goes
  SWAP_RESULT_STAYS,   // it stays with the rest
  SWAP_RESULT_JOINT,   // the two swaps disagree
} SwapResult;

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
  const char *name;  // in the names of its experiments
  const char *words; // in sentences
  Culprit component; // to blame if the failure follows it
  guint roles;       // that the swap replaces in the toolchain
} SwapKind;

extern const SwapKind swap_kinds[SWAPS];

typedef struct {
  Experiment *good, *bad; // the two sides; NULL when this part is not swapped
  Experiment *bad_part;   // the good side with the bad side's part
  Experiment *good_part;  // and the reverse
} ComponentSwap;

// Whether the probe can read the headers that SWAP_CCCL or SWAP_HEADERS replaces.
gboolean component_swap_reads(const ExperimentSet *set, Swap headers);

// Adds the two swaps of a part. Of NVRTC, only the headers can be swapped in this way.
ComponentSwap component_swap_of_part(ExperimentSet *set, Swap swap);

// The same experiments, read as swaps of all that `swapped` leaves in place.
ComponentSwap component_swap_of_rest(const ComponentSwap *swapped);

// Makes a claim for each pair of these experiments in which one passes and the other fails.
// `words` name the part.
SwapResult component_swap_conclude(ExperimentSet *set, const ComponentSwap *swapped,
                                   const char *words);
// The passing and the failing experiment that differ only in the part. For SWAP_RESULT_FOLLOWS.
void component_swap_pair(const ComponentSwap *swapped, Experiment **passing, Experiment **failing);
