// Notes in the cache. Damage that leaves one readable must not change a result, so each starts with
// a digest of its text and of its `key`, which says what it is a note of.
#pragma once

#include <glib.h>

gboolean checksummed_file_write(const char *path, const char *key, const char *text,
                                GError **error);

// The text, for the caller to free; or NULL unless it is whole and has that key.
char *checksummed_file_read(const char *path, const char *key);
