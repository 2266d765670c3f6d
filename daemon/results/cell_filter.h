// Leaving out the stored cells that a question is not about.
#pragma once

#include "base/home.h"
#include "search/cell_counts.h"

// Keeps the records that `at` (AXIS=VERSIONS, NULL-terminated; or NULL) allows. What was only
// compiled holds under any driver. `toolkits` is the row's.
gboolean cell_filter_at(GPtrArray *records, const Home *home, const char *toolkits, char *const *at,
                        GError **error);

// Keeps the records that have no version on any axis but the driver, `axes`, and those of `at`.
// The others come of a search along an axis that the probe does not name.
void cell_filter_axes(GPtrArray *records, const GPtrArray *axes, char *const *at);
