// The files of a git axis that a probe is known to read, and the commits that change any of them.
#pragma once

#include "catalog/axis.h"

// `read_files` is a tree of JSON objects by name. This adds those of `paths` below `prefix`.
void files_read_add(json_t *read_files, const char *prefix, const GPtrArray *paths);

// Those of `commits` that change none of those files from their first parent, as a set.
GHashTable *files_read_untouched(const json_t *read_files, const Axis *axis,
                                 const GPtrArray *commits);
