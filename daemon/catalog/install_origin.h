// What a stored version was made from, so that it is not taken for the same name from elsewhere.
#pragma once

#include "catalog/axis.h"

// A digest of the settings that say what an axis's versions are made from. The caller frees it.
char *install_origin_of_axis(const Axis *axis);

gboolean install_origin_note(const char *dir, const char *origin, GError **error);
gboolean install_origin_is(const char *dir, const char *origin);
