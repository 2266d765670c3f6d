// The files of a git axis that a probe is known to read, and the commits that change any of them.
#pragma once

#include "base/json.h"
#include "catalog/axis.h"

// A footprint is a JSON object: name -> the footprint below it. This adds those of `paths` that lie
// below `prefix`.
void files_read_add(json_t *read_files, const char *prefix, const GPtrArray *paths);

// Those of `commits` that leave it as their first parent had it, as a set.
GHashTable *files_read_untouched(const json_t *read_files, const Axis *axis,
                                 const GPtrArray *commits);
