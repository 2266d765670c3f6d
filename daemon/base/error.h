// The one error domain. A message is a whole sentence for the user: the cause, then what to do.
#pragma once

#include <glib.h>

// Sets *error and returns FALSE, so that a caller can `return error_set(...)`.
gboolean error_set(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// The same for a function that returns a pointer: it returns NULL.
gpointer error_null(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Like error_set(), followed by ": " and the text of errno.
gboolean error_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
