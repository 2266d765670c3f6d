// A probe's compile stage: the compile, its limits, and the checks that the version is to blame.
#pragma once

#include "build/compile.h"

typedef struct {
  Compiled *probe; // its trial is the stage's outcome
  char *control;   // the control's artifact, when the probe is to be run
} Built;

// `reuse` is for the probe's own compile. Safe on several threads.
Built *build_probe(Builder *builder, const BuildSpec *spec, Reuse reuse, gboolean retry);
void built_free(Built *built);
