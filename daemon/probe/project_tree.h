// The files of a project, without what building it has left there.
#pragma once

#include "base/common.h"

#define PROJECT_ISOLATED "-isolated" // ends the name of a probe that is made from a project

typedef enum {
  ENTRY_DIRECTORY,
  ENTRY_LINK,
  ENTRY_CODE,  // a source or a build script: editing one makes it another probe
  ENTRY_BUILT, // an object, a library or a program
  ENTRY_OTHER, // anything else, which matters only if a trial reads it
} EntryType;

typedef struct {
  char *name; // its path from the top
  char *path;
  EntryType type;
  char *state; // changes when it does: a link's target, a digest of code, or else a stamp
} TreeEntry;

typedef struct {
  char *root;
  GPtrArray *entries;    // TreeEntry, each directory before what is in it
  GHashTable *by_name;   // the same
  GPtrArray *build_dirs; // the names of those that are left out
  char *digest;          // of its code
} ProjectTree;

ProjectTree *project_tree_read(const char *root, GError **error);
void project_tree_free(ProjectTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectTree, project_tree_free)
// Whether a file is a compiled program or a shared library.
gboolean project_tree_is_binary(const char *path);
