#include "catalog/install_origin.h"

#include "base/digest.h"
#include "base/download.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define ORIGIN_NOTE ".cubisect-origin"

char *install_origin_of_axis(const Axis *axis) {
  static const char *const keys[] = {"source", "package", "channel", "index", "with",
                                     "url",    "path",    "include", "build", "repository"};
  g_autoptr(GPtrArray) parts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    g_autoptr(GPtrArray) words = list_split(axis_setting(axis, keys[i], NULL), " \t");
    FOR_EACH (char, word, words) {
      g_autofree char *identity = download_url_identity(word); // a new password changes nothing
      list_addf(parts, "%s=%s", keys[i], identity);
    }
  }
  return digest_list(parts);
}

gboolean install_origin_note(const char *dir, const char *origin, GError **error) {
  g_autofree char *path = g_build_filename(dir, ORIGIN_NOTE, NULL);
  return files_write(path, origin, strlen(origin), FILES_PLAIN, error);
}

gboolean install_origin_is(const char *dir, const char *origin) {
  g_autofree char *path = g_build_filename(dir, ORIGIN_NOTE, NULL);
  g_autofree char *noted = text_read(path, NULL);
  return noted && !strcmp(noted, origin);
}
