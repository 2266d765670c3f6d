// The files of a git axis that a probe is known to read, and the commits that change any of them.
#pragma once

#include "base/json.h"
#include "catalog/axis.h"

// A footprint is a JSON object: name -> the footprint below it. This adds those of `paths` that lie
// below `prefix`.
void footprint_add(json_t *footprint, const char *prefix, const GPtrArray *paths);

// Those of `commits` that leave it as their first parent had it, as a set.
GHashTable *footprint_untouched(const json_t *footprint, const Axis *axis,
                                const GPtrArray *commits);
