// The files of a version that is used where it lies, told apart from those that probes write there.
#pragma once

#include "base/common.h"

typedef struct BuildTree BuildTree;

// Reads the files below `prefix`. `note`, if any, is where probes' outputs are listed.
BuildTree *build_tree_read(const char *prefix, const char *note);
void build_tree_free(BuildTree *tree);

// Of the version's own files, as they were read. The caller frees it.
char *build_tree_digest(const BuildTree *tree);

// Called after each trial: whether the version's own files are as they were read. Unless it is
// `thorough`, a large tree is looked at only now and then. Safe on several threads.
gboolean build_tree_unchanged(BuildTree *tree, gboolean thorough);
