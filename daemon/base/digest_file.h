// Digests of files, which the caller frees.
#pragma once

#include "base/digest.h"

// Of a file's content, or NULL when it cannot be read. An unchanged file is read only once.
char *digest_file(const char *path);

// The digest of each of `paths`, or "" for one that cannot be read. They are kept together under
// `name`, so that a later run reads only the files that have changed.
GPtrArray *digest_files(const GPtrArray *paths, const char *name);
// Keeps the digests of large files in `dir`, for later runs.
void digest_remember_in(const char *dir);
