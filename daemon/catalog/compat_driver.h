// A compat driver: the libraries of one user-mode driver, which load together or not at all.
#pragma once

#include "base/home.h"
#include "catalog/install.h"

// The driver that has `libcuda`, a real path. Its one library directory has every soname link.
Install *compat_driver_identify(const Home *home, const char *libcuda, GError **error);

// The directory to put first on the library path.
const char *compat_driver_dir(const Install *compat);
