// Version names and their order.
#pragma once

#include "base/common.h"

// Runs of digits compare as numbers, so 13.1.80 comes before 13.1.115. Pre-releases come before
// their release, in the order dev, alpha, beta, rc. Commit hashes and a leading word do not count,
// and a date decides unless a dotted version comes before it.
int version_compare(const char *a, const char *b);

// Whether the names really tell that `older`, which sorts before `newer`, is the older build.
gboolean version_order_is_clear(const char *older, const char *newer);

// Whether `version` is `prefix` or continues it after a dot: 12.4.99 and v12.4.99 are within 12.4.
gboolean version_within(const char *version, const char *prefix);

// Compares as far as `bound` goes: 12.4.99 equals the bound 12.4.
int version_compare_bound(const char *version, const char *bound);

// What people type (v12.4, CUDA-12.4) without its decoration. The caller frees it.
char *version_clean(const char *typed);
