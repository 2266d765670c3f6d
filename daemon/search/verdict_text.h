// A verdict in words and as JSON, the same for every interface. The caller frees each result.
#pragma once

#include "search/verdict.h"

// One line: "last good 12.0.76, first bad 12.1.105 (12.1.55 not tested)".
char *verdict_text_summary(const Verdict *verdict);

// The rest, a sentence an item: gaps, failures, what was left out, what to do about a doubt.
GPtrArray *verdict_text_details(const Verdict *verdict);

// "sm_90, NVIDIA H100, driver 580.95.05"; "" when nothing is held.
char *verdict_text_conditions(const Verdict *verdict);

// A list of versions, or for a long one their number and ends.
char *verdict_text_versions(const GPtrArray *versions);

json_t *verdict_text_json(const Verdict *verdict, const char *variant);
