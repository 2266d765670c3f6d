// The commit that a build says it was made from.
#pragma once

#include <glib.h>

// The hashes in a file COMMIT and in the version modules of the Python packages at `prefix`. Some
// may be those of the packages that it depends on.
GPtrArray *commit_stamp_read(const char *prefix);
