// Leaving out the stored cells that a question is not about.
#pragma once

#include "base/home.h"
#include "search/cell_counts.h"

// Keeps the cells that `at` (see at_option.h; or NULL) allows. What was only compiled holds under
// any driver. `toolkits` is the row's.
void cell_filter_at(GPtrArray *cell_counts, const Home *home, const char *toolkits, json_t *at);

// Keeps the cells that have no version on any axis but the driver, `axes`, and those of `at`.
// The others come of a search along an axis that the probe does not name.
void cell_filter_axes(GPtrArray *cell_counts, const GPtrArray *axes, const json_t *at);
