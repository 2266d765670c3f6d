// Which part of the toolkit is to blame. A part is named only when swapping it, and nothing else,
// moves the failure. Otherwise the answer is "cannot tell", with the parts that are still suspect.
#pragma once

#include "explain/builtin_headers.h"
#include "explain/nvrtc_ptxas_swap.h"

typedef struct {
  CompileStage stage;
  NvrtcPtxasSwap ptxas_swap; // for NVRTC
  BuiltinHeaders builtin;
  ComponentSwap swaps[SWAPS];
  SwapResult swap_results[SWAPS];
  gboolean builtin_suspect; // NVRTC's built-in declarations are not cleared
  gboolean has_postponed_cccl;
} Blame;

// Adds the swaps of each part that the failure can depend on. `stage` and `ptxas_swap` must be set.
void blame_add_swaps(ExperimentSet *set, Blame *blame);

// Once they are tried: adds the swap of CCCL, unless it is there or all the headers are cleared.
// Says whether it did.
gboolean blame_add_postponed_swap(ExperimentSet *set, Blame *blame);

// Once they are tried: makes their claims, and sets `swap_results`.
void blame_read_swaps(ExperimentSet *set, Blame *blame);

// Sets the explanation's `component`, `summary`, `suspects` and `headers`.
void blame_conclude(ExperimentSet *set, const Blame *blame);
