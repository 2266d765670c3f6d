// The last stage: making a draft stand alone, and showing that it fails where the project does.
#pragma once

#include "isolate/draft.h"

// Writes the probe into `parent` and notes its path, if it passes on the good side and fails on the
// bad one. Otherwise it notes why not. `recording` is the path of a recorded launch, or NULL.
gboolean standalone_make(Isolator *isolator, const Draft *draft, const char *title,
                         const char *recording, const char *parent);

// Sweeps that probe, compares its window with the project's, and explains it.
void standalone_examine(Isolator *isolator, const BisectOptions *options);

// Explains the probe that was isolated, between the same two versions. Gives NULL with no error if
// the probe or one of the versions is gone.
Explanation *standalone_explain(TrialRunner *runner, const Isolation *isolation,
                                const BisectOptions *options, GError **error);
