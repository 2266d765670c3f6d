// Toolkits with one part taken from another. They are made of links in the cache, so nothing that
// is installed is touched.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// `nvcc`, running the ptxas of `donor`.
Install *parts_with_ptxas(const Home *home, const Install *nvcc, const Install *donor,
                          GError **error);

// The CCCL headers of `donor`, and no others.
Install *parts_headers(const Home *home, const Install *donor, GError **error);

// Its runtime and other libraries.
Install *parts_libraries(const Install *donor);

// CUB_VERSION of the CCCL in a toolkit, such as 200802; or 0.
int parts_cccl_version(const Install *toolkit);
