// Version names and their order.
#pragma once

#include <glib.h>

// Runs of digits compare as numbers, so 13.1.80 comes before 13.1.115, and 1.0rc1 before 1.0.
int version_compare(const char *a, const char *b);

// Whether `version` is `prefix` or continues it after a dot: 12.4.99 is within 12.4.
gboolean version_within(const char *version, const char *prefix);

// Compares as far as `bound` goes: 12.4.99 equals the bound 12.4.
int version_compare_bound(const char *version, const char *bound);

// What people type (v12.4, CUDA-12.4) without its decoration. The caller frees it.
char *version_clean(const char *typed);
