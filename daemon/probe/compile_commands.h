// A probe from a translation unit of a real project.
#pragma once

#include "base/common.h"

// The text of a probe that compiles `file` as the compilation database says, with any toolkit.
// The caller frees it.
// Where the file has several entries, `number` picks one (from 1; 0 for the default), and `*note`
// gets lines that say which was taken.
char *compile_commands_probe(const char *database, const char *file, guint number, char **note,
                             GError **error);

// A probe's flags for a command that compiled `source` in `dir`: with absolute paths, and without
// the source, the outputs and the toolkit's own directories. The caller frees the list.
GPtrArray *compile_commands_flags(const GPtrArray *flags, const char *dir, const char *source);
