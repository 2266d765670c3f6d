// Digests of files, which the caller frees.
#pragma once

#include "base/digest.h"

// Of a file's content, or NULL when it cannot be read. An unchanged file is read only once.
char *digest_file(const char *path);

// Keeps the digests of large files in `dir`, for later runs.
void digest_remember_in(const char *dir);
