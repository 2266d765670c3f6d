#include "base/error.h"

#include "base/text.h"

#include <errno.h>

static GQuark domain(void) { return g_quark_from_static_string("cubisect"); }

gboolean error_set(GError **error, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *message = g_strdup_vprintf(format, args);
  va_end(args);
  // Messages quote settings and other programs, and end up in logs and on pages.
  g_autofree char *shown = text_without_credentials(message);
  g_propagate_error(error, g_error_new_literal(domain(), 0, shown));
  return FALSE;
}

gboolean error_from_errno(GError **error, const char *format, ...) {
  const int cause = errno;
  va_list args;
  va_start(args, format);
  g_autofree char *what = g_strdup_vprintf(format, args);
  va_end(args);
  return error_set(error, "%s: %s", what, g_strerror(cause));
}
