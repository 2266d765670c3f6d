// An explanation in words, the same for every interface. The caller frees each result.
#pragma once

#include "base/json.h"

// "nvrtc 12.4.127 passes, 12.6.85 fails".
char *explanation_text_question(const json_t *explanation);

// A sentence a claim, ending in the numbers of its experiments; then the commits, if any.
GPtrArray *explanation_text_claims(const json_t *explanation);

// What came of an experiment.
char *explanation_text_outcome(const json_t *experiment);

// The heading of a diff.
char *explanation_text_diff(const json_t *diff);
