// Unpacking zip and tar archives (plain, gzip, bzip2, xz or zstd) that come from elsewhere.
#pragma once

#include <glib.h>

enum { UNPACK_MOST_ENTRIES = 200000, UNPACK_MOST_GIB = 8 };

// Merges what is below the archive's top directory into `dir`, taking only the paths that match
// the literal pattern `wanted`. Refuses an archive that reaches or links outside `dir`, or that is
// unreasonably large; what was written by then is the caller's to remove.
gboolean unpack_into(GBytes *archive, const char *dir, const char *wanted, GError **error);

// The same for all of an archive of any shape. A top directory with nothing beside it is dropped.
gboolean unpack_all(GBytes *archive, const char *dir, GError **error);

// A file's name without its archive suffix, or NULL if it has none. The caller frees it.
char *unpack_stem(const char *name);
