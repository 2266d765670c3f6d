#include "catalog/install_origin.h"

#include "base/files.h"

#include <string.h>

#define ORIGIN_NOTE ".cubisect-origin"

gboolean install_origin_note(const char *dir, const char *origin, GError **error) {
  g_autofree char *path = g_build_filename(dir, ORIGIN_NOTE, NULL);
  return files_write(path, origin, strlen(origin), FILES_PLAIN, error);
}

gboolean install_origin_is(const char *dir, const char *origin) {
  g_autofree char *path = g_build_filename(dir, ORIGIN_NOTE, NULL);
  g_autofree char *noted = files_read_text(path, NULL);
  return noted && !strcmp(noted, origin);
}
