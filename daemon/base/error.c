#include "base/error.h"

#include "base/list.h"
#include "base/text.h"

#include <errno.h>

// Messages quote settings and other programs, and end up in logs and on pages.
// Takes `what`.
static void set(GError **error, char *what, const char *cause) {
  g_autofree char *message = g_strjoin(": ", what, cause, NULL);
  g_autofree char *shown = text_without_credentials(message);
  g_propagate_error(error, g_error_new_literal(g_quark_from_static_string("cubisect"), 0, shown));
  g_free(what);
}

gboolean error_set(GError **error, const char *format, ...) {
  set(error, FORMATTED(format), NULL);
  return FALSE;
}

gpointer error_null(GError **error, const char *format, ...) {
  set(error, FORMATTED(format), NULL);
  return NULL;
}

gboolean error_from_errno(GError **error, const char *format, ...) {
  const char *cause = g_strerror(errno);
  set(error, FORMATTED(format), cause);
  return FALSE;
}
