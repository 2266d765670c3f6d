// The library that belongs to a toolkit's own CUDA release. Libraries are large, so each is fetched
// only once a probe needs it, and is stored once for all the releases that share it.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// The copy in the toolkit or in the store, or NULL. The caller frees it.
Install *release_library_find(const Home *home, const Install *toolkit, const Component *library);
// Whether the release is known to have no such library, as CUDA 11 has no nvJitLink.
gboolean release_library_is_absent(const Install *toolkit, const Component *library);
// Fetches it from `source` (NULL: the configured one). Without a source, the error has the command.
Install *release_library_fetch(const Home *home, const char *source, const Install *toolkit,
                               const Component *library, GError **error);
