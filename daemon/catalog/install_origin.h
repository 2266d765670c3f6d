// What a stored version was made from, so that it is not taken for the same name from elsewhere.
#pragma once

#include <glib.h>

gboolean install_origin_note(const char *dir, const char *origin, GError **error);
gboolean install_origin_is(const char *dir, const char *origin);
