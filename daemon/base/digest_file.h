// Digests of files and trees, which the caller frees.
#pragma once

#include "base/digest.h"

// Of a file's content, or NULL when it cannot be read. An unchanged file is read only once.
char *digest_file(const char *path);

// Of the names and contents of the files below a directory, as files_walk() lists them.
char *digest_tree(const char *dir);

// Keeps the digests of large files in `dir`, for later runs.
void digest_remember_in(const char *dir);
