// One version of a library such as cuBLAS. Its Install has one directory of headers and one of
// libraries, which hold links to its own files and to nothing else. Safe on several threads.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// Whether the packages in `dir` hold the library with its headers.
gboolean library_is_in(const Component *library, const char *dir);
// Whether a toolkit has the library in its own directories.
gboolean library_is_in_toolkit(const Component *library, const Install *toolkit);
// Each gives NULL if there is no such copy. The caller frees the result.
Install *library_in_store(const Home *home, const Component *library, const char *version);
Install *library_in_toolkit(const Home *home, const Component *library, const Install *toolkit);
