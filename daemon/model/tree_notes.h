// What is known of the commands that have run in a project's build tree. A later command may find
// everything built, and then speaks for a version only through what the earlier ones used.
//
// Whoever reads or changes a tree holds its lock.
#pragma once

#include "base/common.h"
#include "base/wait.h"

// Built files that came with the project get this modification time, so that make builds them anew.
#define TREE_STALE_TIME (G_GINT64_CONSTANT(400000000) * G_USEC_PER_SEC)

typedef struct {
  GPtrArray *facts;     // of the commands that compiled; see uses.h
  GPtrArray *loaded;    // the CUDA files that those used
  GPtrArray *binaries;  // the programs and libraries that the build made
  GPtrArray *made_dirs; // by trials
  char *spoiled;        // why what was built there says nothing of its version; or NULL
  char *lacks;          // the library for want of which it is spoiled, or NULL
  gboolean unfinished;  // a command was cut short, and may have left half a file
} TreeNotes;

Lock tree_notes_lock(const char *tree, GError **error);
// Empty notes if there are none.
TreeNotes *tree_notes_read(const char *tree);
gboolean tree_notes_write(const char *tree, const TreeNotes *notes, GError **error);
void tree_notes_free(TreeNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TreeNotes, tree_notes_free)
// Whether a file of a tree came with the project as it is, already built.
gboolean tree_notes_is_stale(const char *path);
