// What a probe printed, in a form that can be compared with what it printed on another version.
// Version numbers, paths, addresses and times are expected to differ, and are left out.
#pragma once

#include "base/common.h"

// The trials that a version needs before its output counts as steady.
enum { OUTPUT_STEADY_TRIALS = 4 };

typedef struct Output Output;

// `version` is the one that printed `log`, or NULL if that is not known.
Output *output_read(const char *log, const char *version);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

typedef struct {
  char *place;                // the same for every difference in the same value of the same line
  const char *pattern;        // the line without its values; borrowed
  const char *before, *after; // the line on each side, or NULL where there is none; borrowed
} OutputDifference;

// The caller frees the array.
GPtrArray *output_differences(const Output *before, const Output *after);

// A long log is stored without its middle. This gives a line that stands for the middle of `whole`,
// so that a difference there is still seen. The caller frees it.
char *output_digest_line(const char *whole);
