// An explanation in words, the same for every interface. The caller frees each result.
#pragma once

#include "model/explanation.h"

// "nvrtc 12.4.127 passes, 12.6.85 fails".
char *explanation_text_question(const Explanation *explanation);

// One sentence for each claim, ending in the numbers of its experiments; then any commits.
GPtrArray *explanation_text_claims(const Explanation *explanation);

// What came of an experiment.
char *explanation_text_outcome(const ExperimentSummary *experiment);

// The heading of a diff.
char *explanation_text_diff(const CodeDiff *diff);
