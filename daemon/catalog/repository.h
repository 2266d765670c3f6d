// A git repository, through libgit2. A local one is only read. Each thread opens its own.
#pragma once

#include "catalog/axis.h"

#include <git2.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_repository, git_repository_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree, git_tree_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_commit, git_commit_free)

// The axis's repository as it stands: the user's own, or our copy of a remote one.
git_repository *repository_open(const Axis *axis, GError **error);

// The same, after bringing our copy up to date.
git_repository *repository_update(const Axis *axis, GError **error);

// `probes-repository`, up to date.
git_repository *repository_of_probes(const Home *home, GError **error);

// Whether a libgit2 call gave a good `status`. If not, the error is `what` and libgit2's reason.
gboolean repository_check(int status, const char *what, GError **error);

// The commit that a tag, a branch or a hash stands for.
git_commit *repository_commit(git_repository *repository, const char *revision, GError **error);

// A commit's name as a version. The caller frees it.
char *repository_name(const git_commit *commit);

// The names of `tip` and its first parents, oldest first.
GPtrArray *repository_line(git_commit *tip, GError **error);

// Counts the commits of a first-parent `line` that `commit` is or descends from. They are the
// oldest, so the last of them is where `commit` leaves the line.
gboolean repository_shared(const GPtrArray *line, const git_commit *commit, guint *count,
                           GError **error);

// The position in `line` that a revision or a YYYY-MM-DD day stands for. A revision that is not on
// the line is replaced by the commit where it leaves it, and the user is told.
gboolean repository_place(const Axis *axis, git_repository *repository, const GPtrArray *line,
                          const char *typed, guint *position, GError **error);
