// Reads what a toolkit or a compat driver on disk is: its version, its directories and its build.
#pragma once

#include "catalog/axis.h"

// The install of a built-in list that has `file`, one of discover_compilers().
Install *toolkit_identify(const Home *home, const char *list, const char *file, GError **error);

// Whether the packages in `dir` make up that version of a built-in list, and it runs.
gboolean toolkit_verify(const Axis *axis, const char *version, const char *dir, GError **error);
