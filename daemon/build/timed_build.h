// Compile time as a slowdown: two builds, made in turns.
#pragma once

#include "build/build.h"

// The candidate's build, whose trial says how it compares with the baseline's. `baseline` and its
// `name` are NULL if the candidate is the baseline. Nothing else should be running.
Built *timed_build(Builder *builder, const BuildSpec *candidate, const BuildSpec *baseline,
                   const char *name, gboolean retry);
