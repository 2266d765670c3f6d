// Reading the option --at AXIS=VERSIONS.
#pragma once

#include <glib.h>

// Axis -> the versions that all of `at` give it, with commas between. The caller frees the table.
GHashTable *at_option_read(char *const *at, GError **error);

// Splits AXIS=VERSIONS. The caller frees both.
gboolean at_option_split(const char *typed, char **axis, char **versions, GError **error);
