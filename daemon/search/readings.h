// The first step of a verdict: what each version's trials count as.
#pragma once

#include "search/verdict.h"

// Fills in the verdict's `readings`, `stage`, `latest_run` and `outage`. `bad` is as for
// verdict_decide().
void readings_count(Verdict *verdict, gboolean has_symptom, const char *bad);
void reading_free(Reading *reading);

// Whether a tally is a failure only if other versions make it one.
gboolean tally_may_be_failure(const Tally *tally);
