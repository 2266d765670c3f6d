// NVRTC has the runtime's types and intrinsics built in, so a swap of its front end swaps them too.
// An error about one of them may come from either.
#pragma once

#include "explain/inquest.h"

enum { BUILTIN_MOST_NAMES = 3 };

typedef struct {
  gboolean in_log; // NVRTC's own message points into those headers
  // For the first names that the error quotes: whether each side declares it. NULL after the last.
  Experiment *lookups[2 * BUILTIN_MOST_NAMES + 1];
} BuiltinHeaders;

// For a compile that fails in NVRTC's front end.
BuiltinHeaders builtin_headers_begin(Inquest *inquest);

// Makes its claim, and says whether the error concerns those headers.
gboolean builtin_headers_conclude(Inquest *inquest, const BuiltinHeaders *builtin);
