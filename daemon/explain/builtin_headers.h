// NVRTC has the runtime's header built in. Its macros and intrinsics are text, which can be
// swapped. In recent versions the vector types and math functions are inside the compiler and
// cannot, so an error about a built-in name does not tell the header from the front end.
#pragma once

#include "explain/experiment_set.h"

enum { BUILTIN_MOST_NAMES = 3 };

typedef struct {
  // For the first names that the error quotes: whether each side declares it. NULL after the last.
  Experiment *lookups[2 * BUILTIN_MOST_NAMES + 1];
} BuiltinHeaders;

// Makes the experiment's NVRTC read the built-in header of `donor` instead of its own.
void builtin_headers_replace(Experiment *experiment, const Home *home, const Install *own,
                             const Install *donor);

// For a compile that fails in NVRTC's front end.
BuiltinHeaders builtin_headers_begin(ExperimentSet *set);

// Makes its claim, and says whether the error is about a built-in name.
gboolean builtin_headers_conclude(ExperimentSet *set, const BuiltinHeaders *builtin);
