// Unpacking tar archives (plain, gzip or xz) that come from elsewhere.
#pragma once

#include <glib.h>

// Merges what is below the archive's top directory into `dir`, taking only the paths that match
// the literal pattern `wanted`. Refuses an archive that reaches or links outside `dir`, or that is
// unreasonably large; what was written by then is the caller's to remove.
gboolean unpack_into(GBytes *archive, const char *dir, const char *wanted, GError **error);
