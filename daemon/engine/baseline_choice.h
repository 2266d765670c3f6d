// Choosing the version that the others on a line are timed against.
#pragma once

#include "engine/trial_runner.h"

enum { MOST_BASELINE_MOVES = 4 }; // to a faster version, in one command

// The versions that may be the line's baseline, the best first: those that its history suggests,
// and then `others` unless that could hide a slowdown. Sets `*is_proven` if the first has been
// the baseline before, and still passes. The caller frees the list.
GPtrArray *baseline_choice_list(TrialRunner *runner, const Plan *plan, const Line *line,
                                const GPtrArray *others, gboolean *is_proven);

// Makes an installed version the line's baseline, and tries it by itself. Sets `*works` if it gives
// a measurement, or may give one on a GPU.
gboolean baseline_choice_try(TrialRunner *runner, const Plan *plan, Line *line, const char *version,
                             gboolean *works, GError **error);

// Gives a line of a sweep the first of its installed candidates that works.
gboolean baseline_choice_settle(TrialRunner *runner, const Plan *plan, Line *line, GError **error);
