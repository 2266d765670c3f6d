#include "web/ledger.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FILE_NAME ".cubisect-export"

// A line is a digest, a space and an encoded name.
struct Ledger {
  char *dir, *path;
  int lock;
  FILE *file;
  GHashTable *before, *now; // sets of lines
};

void ledger_free(Ledger *ledger) {
  if (!ledger)
    return;
  if (ledger->file)
    fclose(ledger->file);
  if (ledger->lock >= 0)
    close(ledger->lock);
  g_hash_table_unref(ledger->before);
  g_hash_table_unref(ledger->now);
  g_free(ledger->dir);
  g_free(ledger->path);
  g_free(ledger);
}

static gboolean read_lines(Ledger *ledger, GError **error) {
  g_autofree char *text = NULL;
  g_autoptr(GPtrArray) names = files_list(ledger->dir);
  if (g_file_test(ledger->path, G_FILE_TEST_IS_SYMLINK))
    return error_set(error, "%s is a link; remove it, or choose another directory", ledger->path);
  if (!g_file_get_contents(ledger->path, &text, NULL, NULL))
    FOR_EACH (char, name, names)
      if (*name != '.')
        return error_set(error, "%s holds other files, such as %s; choose a new or empty directory",
                         ledger->dir, name);
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  FOR_EACH (char, line, lines)
    g_hash_table_add(ledger->before, g_strdup(line));
  ledger->file = fopen(ledger->path, "ae");
  return ledger->file || error_from_errno(error, "cannot write %s", ledger->path);
}

Ledger *ledger_open(const char *dir, GError **error) {
  if (!files_make_dir(dir, error))
    return NULL;
  g_autoptr(Ledger) ledger = g_new0(Ledger, 1);
  *ledger = (Ledger){.dir = g_strdup(dir),
                     .path = g_build_filename(dir, FILE_NAME, NULL),
                     .lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                     .before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     .now = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  if (ledger->lock < 0 || flock(ledger->lock, LOCK_EX) != 0) {
    error_from_errno(error, "cannot lock %s", dir);
    return NULL;
  }
  return read_lines(ledger, error) ? g_steal_pointer(&ledger) : NULL;
}

static char *line_for(const char *name, const char *bytes, gsize length) {
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, bytes, (gssize)length);
  g_autofree char *encoded = g_uri_escape_string(name, "/", FALSE);
  return g_strconcat(digest, " ", encoded, NULL);
}

// The line for what is there now: NULL for nothing, and "" for what is no plain file.
static char *line_on_disk(const char *path, const char *name) {
  GStatBuf info;
  g_autofree char *bytes = NULL;
  gsize length = 0;
  if (g_lstat(path, &info) != 0)
    return NULL;
  return S_ISREG(info.st_mode) && g_file_get_contents(path, &bytes, &length, NULL)
             ? line_for(name, bytes, length)
             : g_strdup("");
}

// Whether the name leads to a place inside the directory, by way of no link.
static gboolean stays_inside(const Ledger *ledger, const char *name) {
  g_auto(GStrv) parts = g_strsplit(name, "/", -1);
  g_autoptr(GString) path = g_string_new(ledger->dir);
  for (char **part = parts; *part; part++) {
    g_string_append_printf(path, "/%s", *part);
    if (!strcmp(*part, "..") || g_file_test(path->str, G_FILE_TEST_IS_SYMLINK))
      return FALSE;
  }
  return TRUE;
}

gboolean ledger_write(Ledger *ledger, const char *name, const char *text, GError **error) {
  g_autofree char *path = g_build_filename(ledger->dir, name, NULL);
  g_autofree char *there = line_on_disk(path, name);
  if (!stays_inside(ledger, name) || (there && !g_hash_table_contains(ledger->before, there)))
    return error_set(error,
                     "%s is not as an export left it; move it away, or choose another "
                     "directory",
                     path);
  char *line = line_for(name, text, strlen(text));
  g_hash_table_add(ledger->now, line);
  if (!g_strcmp0(there, line))
    return TRUE;
  // Noted first, so that an export which is killed leaves no page that the next would refuse.
  if (fprintf(ledger->file, "%s\n", line) < 0 || fflush(ledger->file) != 0)
    return error_from_errno(error, "cannot write %s", ledger->path);
  return files_write(path, text, strlen(text), FILES_PLAIN, error);
}

static void remove_stale(const Ledger *ledger, const char *line) {
  const char *space = strchr(line, ' ');
  g_autofree char *name = space ? g_uri_unescape_string(space + 1, NULL) : NULL;
  if (!name || !stays_inside(ledger, name))
    return;
  g_autofree char *path = g_build_filename(ledger->dir, name, NULL);
  g_autofree char *there = line_on_disk(path, name);
  if (g_strcmp0(there, line) != 0)
    return;
  // The file, then each directory that this leaves empty.
  char *const top = path + strlen(path) - strlen(name);
  for (char *slash; g_remove(path) == 0 && (slash = strrchr(top, '/'));)
    *slash = '\0';
}

gboolean ledger_finish(Ledger *ledger, GError **error) {
  g_autoptr(GList) before = g_hash_table_get_keys(ledger->before);
  for (const GList *line = before; line; line = line->next)
    if (!g_hash_table_contains(ledger->now, line->data))
      remove_stale(ledger, line->data);
  g_autoptr(GPtrArray) lines = list_new();
  g_autoptr(GList) now = g_hash_table_get_keys(ledger->now);
  for (const GList *line = now; line; line = line->next)
    list_addf(lines, "%s\n", (char *)line->data);
  list_sort(lines, strcmp);
  g_autofree char *text = list_join(lines, "");
  return files_write(ledger->path, text, strlen(text), FILES_PLAIN, error);
}
