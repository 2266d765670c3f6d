// Probes to start from.
#pragma once

#include "base/common.h"

// Writes a new probe in `dir`, and gives its path for the caller to free. `form` may be NULL: then
// an extension on `name` decides, or it is a kernel. Never overwrites.
char *skeleton_write(const char *dir, const char *name, const char *form, GError **error);

// The same with a text of the caller's.
char *skeleton_place(const char *dir, const char *name, const char *extension, const char *text,
                     GError **error);
