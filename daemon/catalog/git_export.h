// Writing a commit's files out, as they are stored: no index, filter or hook is involved.
#pragma once

#include "catalog/repository.h"

// Makes `dir`, holding what lies below the relative paths in `wanted`; "." is everything.
gboolean git_export_commit(const git_commit *commit, const GPtrArray *wanted, const char *dir,
                           GError **error);
