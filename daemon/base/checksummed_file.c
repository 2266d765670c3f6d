#include "base/checksummed_file.h"

#include "base/digest.h"
#include "base/files.h"

#include <string.h>

static char *checksum_of(const char *key, const char *text) {
  g_autofree char *both = g_strconcat(key, "\n", text, NULL);
  return digest_bytes(both, strlen(both));
}

gboolean checksummed_file_write(const char *path, const char *key, const char *text,
                                GError **error) {
  g_autofree char *checksum = checksum_of(key, text);
  g_autofree char *whole = g_strconcat(checksum, "\n", text, NULL);
  return files_write(path, whole, strlen(whole), FILES_PLAIN, error);
}

char *checksummed_file_read(const char *path, const char *key) {
  g_autofree char *whole = NULL;
  char *newline = g_file_get_contents(path, &whole, NULL, NULL) ? strchr(whole, '\n') : NULL;
  if (!newline)
    return NULL;
  *newline = '\0';
  g_autofree char *checksum = checksum_of(key, newline + 1);
  return !strcmp(checksum, whole) ? g_strdup(newline + 1) : NULL;
}
