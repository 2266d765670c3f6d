// The first step of a verdict: what each version's trials count as.
#pragma once

#include "search/verdict_types.h"

// Fills in the verdict's `results`, `stage`, `latest_run` and `outage`. `bad` is as for
// verdict_decide().
void version_results_count(Verdict *verdict, gboolean has_symptom, const char *bad);
void version_result_free(VersionResult *result);

// Whether a tally is a failure only if other versions make it one.
gboolean tally_may_be_failure(const Tally *tally);

// Makes a pass a failure if it printed a suspect line that is not among `harmless`. Gives its new
// reason, for the caller to free; or NULL if it is unchanged.
char *tally_fail_if_suspect(Tally *tally, const GPtrArray *harmless);
