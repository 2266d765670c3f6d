// The commits that lie behind one step of an axis. Lists are of versions, oldest first.
#pragma once

#include "catalog/axis.h"

// The first line of a commit's message, or NULL if it cannot be read. The caller frees it.
char *commit_history_subject(const Axis *axis, const char *version);

// For a merge: the commit that the merged branch forked from, the branch's first-parent commits and
// the merge, so that each is a parent of the next. NULL without an error for any other commit.
GPtrArray *commit_history_of_merge(const Axis *axis, const char *version, GError **error);

// The commits of the `derived` axis from the one that the build `older` was made from to that of
// `newer`. Fetches the builds, if they are gone, and the repository.
GPtrArray *commit_history_of_builds(const Axis *derived, const char *older, const char *newer,
                                    GError **error);
