// A sweep as JUnit XML, which CI systems display.
#pragma once

#include "engine/sweep.h"

// Writes a report with one error, which stands if the sweep never gets to its end.
gboolean junit_begin(const char *path, GError **error);

// A test case for each cell, and one for each of `problems`. With `only_new`, a known failure is
// shown as skipped.
gboolean junit_write(const char *path, const Sweep *sweep, const GPtrArray *problems,
                     gboolean only_new, GError **error);
