// SHA-256, as hexadecimal text that the caller frees.
#pragma once

#include <glib.h>

char *digest_bytes(const void *bytes, gsize length);

// Of a list of strings; where one ends and the next starts matters.
char *digest_list(const GPtrArray *parts);

// Of a file's content, or NULL when it cannot be read. An unchanged file is read only once.
char *digest_file(const char *path);

// Of the names and contents of the files below a directory, as files_walk() lists them.
char *digest_tree(const char *dir);

// Keeps the digests of large files in `dir`, for later runs.
void digest_remember_in(const char *dir);
