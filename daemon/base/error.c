#include "base/error.h"

#include "base/text.h"

#include <errno.h>

// Messages quote settings and other programs, and end up in logs and on pages.
G_GNUC_PRINTF(3, 0)
static void set(GError **error, const char *cause, const char *format, va_list args) {
  g_autofree char *what = g_strdup_vprintf(format, args);
  g_autofree char *message = g_strjoin(": ", what, cause, NULL);
  g_autofree char *shown = text_without_credentials(message);
  g_propagate_error(error, g_error_new_literal(g_quark_from_static_string("cubisect"), 0, shown));
}

gboolean error_set(GError **error, const char *format, ...) {
  va_list args;
  va_start(args, format);
  set(error, NULL, format, args);
  va_end(args);
  return FALSE;
}

gpointer error_null(GError **error, const char *format, ...) {
  va_list args;
  va_start(args, format);
  set(error, NULL, format, args);
  va_end(args);
  return NULL;
}

gboolean error_from_errno(GError **error, const char *format, ...) {
  va_list args;
  va_start(args, format);
  set(error, g_strerror(errno), format, args);
  va_end(args);
  return FALSE;
}
