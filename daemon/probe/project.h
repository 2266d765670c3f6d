// A probe from a translation unit of a real project.
#pragma once

#include <glib.h>

// The text of a probe that compiles `file` as the compilation database says, with any toolkit.
// The caller frees it.
char *project_probe(const char *database, const char *file, GError **error);
