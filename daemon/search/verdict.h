// What a series of trials says. Always derived, never stored.
#pragma once

#include "search/verdict_types.h"

// Takes `series`. `bad` is a version whose failure is the target, or NULL. Without a `lookup`,
// output is not compared.
Verdict *verdict_decide(Series *series, gboolean has_symptom, const char *bad,
                        const TrialLookup *lookup);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

// The versions that have one of the counts_as_bits in the bit set `counts_as_bits`.
GPtrArray *verdict_versions(const Verdict *verdict, guint counts_as_bits);
#define COUNTS_AS_BIT(counts_as) (1U << (counts_as))
#define COUNTS_AS_TESTED (COUNTS_AS_BIT(COUNTS_AS_GOOD) | COUNTS_AS_BIT(COUNTS_AS_BAD))

// The newest version tested, unless it has come out the same way in a fresh process too; or NULL.
const char *verdict_unconfirmed_newest(const Verdict *verdict);

// A version's passes and failures, as the search weighs them.
Count version_result_count(const VersionResult *result);

// The result of one version, or NULL.
const VersionResult *verdict_result(const Verdict *verdict, const char *version);
