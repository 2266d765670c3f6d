// Tells NVRTC's front end from its ptxas. That ptxas is built in and cannot be swapped, so each
// side's PTX is saved and goes through the standalone ptxas of the nearest nvcc versions.
#pragma once

#include "explain/component_swap.h"

typedef struct {
  Side front_ends[2];        // good, then bad; they borrow their versions
  const char *assemblers[2]; // nvcc versions; NULL where there is none
  Experiment *ptx[2];
  Experiment *ptx_of_other_headers[2]; // NULL if the probe reads no headers
} NvrtcPtxasSwap;

// Fetches the nearest nvcc versions, if a source is named. Call it before the catalog is read.
void nvrtc_ptxas_swap_fetch(const Home *home, const Question *question, const char *source);

// Chooses the versions, and adds the experiments that make the PTX.
NvrtcPtxasSwap nvrtc_ptxas_swap_begin(ExperimentSet *set);

// Once those are tried: adds the four pairings.
ComponentSwap nvrtc_ptxas_swap_cross(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap);

// Adds each front end with the other side's headers and ptxas. `ptxas` is from
// nvrtc_ptxas_swap_cross().
ComponentSwap nvrtc_ptxas_swap_cross_front_end(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                               const ComponentSwap *ptxas);

// Claims which assemblers were used, and whether they are further apart than the two sides.
void nvrtc_ptxas_swap_claim_width(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                  const ComponentSwap *swapped);
