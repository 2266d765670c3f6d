// SHA-256, as hexadecimal text that the caller frees.
#pragma once

#include <glib.h>

char *digest_bytes(const void *bytes, gsize length);

// Of a list of strings; where one ends and the next starts matters.
char *digest_list(const GPtrArray *parts);

// Of all that can be read from `path`, or NULL. digest_file() avoids reading a file twice.
char *digest_read(const char *path);
