// Keeping a version's copy of a project as the project is.
#pragma once

#include "probe/project_tree.h"

typedef struct {
  const char *tree, *copy;     // the build tree, and the copy in it
  const char *root;            // the project's own directory
  const GPtrArray *entries;    // TreeEntry: what the copy is to hold
  gboolean knows_dependencies; // the build there finds out for itself what an edit makes stale
} TreeSync;

// Copies what has changed since the last call, and sets `*changed` if anything has. Where an
// incremental build might miss a change, it first empties the whole tree. The caller holds its
// lock.
gboolean tree_sync(const TreeSync *sync, gboolean *changed, GError **error);
