// The git repository that a project lies in, if any. It is only read.
#pragma once

#include "base/common.h"

// The top of the work tree that has tracked files in `dir`, or else `dir`. The caller frees it.
char *project_git_root(const char *dir);
// Whether `root` is the top of a repository that has this commit.
gboolean project_git_has_commit(const char *root, const char *commit);
// The paths of the tracked files, as a set.
GHashTable *project_git_tracked(const char *root);
// Gives the copy of a project a repository of its own, at `commit` (NULL: HEAD), so that
// `git describe` works there. It borrows the objects of the user's. Best effort.
void project_git_share(const char *root, const char *copy, const char *commit);
