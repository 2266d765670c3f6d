// Wheels: their file names, and what `pip install --target` leaves of them.
#pragma once

#include "base/common.h"

// The version in the name of one of a package's files or of its .dist-info directory; NULL for
// another package's. The caller frees it.
char *wheel_version(const char *package, const char *file);

// Removes one package from a directory that holds several.
void wheel_remove(const char *package, const char *dir);

// The module by which the package in `dir` is imported, or NULL. The caller frees it.
char *wheel_module(const char *package, const char *dir);
