// Finding out exactly what a compiler is. Its version comes from running it, never from its path.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// `compiler` is an nvcc, an NVRTC library or an nvdisasm, as `list` says. An error means that it is
// broken.
Install *toolkit_identify(const Home *home, const char *list, const char *compiler, GError **error);
