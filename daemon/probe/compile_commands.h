// A probe from a translation unit of a real project.
#pragma once

#include "base/common.h"

// The text of a probe that compiles `file` as the compilation database says, with any toolkit.
// The caller frees it.
// Where the file has several entries, `number` picks one (from 1; 0 for the default), and `*note`
// gets lines that say which was taken.
char *compile_commands_probe(const char *database, const char *file, guint number, char **note,
                             GError **error);
