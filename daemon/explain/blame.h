// Which part of the toolkit is to blame. A part is named only when swapping it, and nothing else,
// moves the failure. Otherwise the answer is "cannot tell", with the parts that are still suspect.
#pragma once

#include "explain/builtin_headers.h"
#include "explain/frozen.h"

typedef struct {
  const char *stage; // see stage.h
  Frozen frozen;     // for NVRTC
  BuiltinHeaders builtin;
  Crossing crossings[SWAPS];
  Sway sways[SWAPS];
  gboolean builtin_suspect; // NVRTC's built-in declarations are not cleared
} Blame;

// Adds the swaps of each part that the failure can depend on. `stage` and `frozen` must be set.
void blame_add_swaps(Inquest *inquest, Blame *blame);

// Once they are tried: makes their claims, and sets `sways`.
void blame_read_swaps(Inquest *inquest, Blame *blame);

// Sets the explanation's `component`, `summary`, `suspects` and `headers`.
void blame_conclude(Inquest *inquest, const Blame *blame);
