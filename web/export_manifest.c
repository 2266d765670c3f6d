#include "web/export_manifest.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define FILE_NAME ".cubisect-export"

// A line is a digest, a space and an encoded name.
struct ExportManifest {
  char *dir, *path;
  int lock;
  FILE *file;
  GHashTable *before, *now; // sets of lines
};

void export_manifest_free(ExportManifest *manifest) {
  if (!manifest)
    return;
  if (manifest->file)
    fclose(manifest->file);
  if (manifest->lock >= 0)
    close(manifest->lock);
  g_hash_table_unref(manifest->before);
  g_hash_table_unref(manifest->now);
  FREE_ALL(manifest->dir, manifest->path, manifest);
}

static gboolean read_lines(ExportManifest *manifest, GError **error) {
  g_autofree char *text = NULL;
  g_autoptr(GPtrArray) names = files_list(manifest->dir);
  if (g_file_test(manifest->path, G_FILE_TEST_IS_SYMLINK))
    return error_set(error, "%s is a link; remove it, or choose another directory", manifest->path);
  if (!g_file_get_contents(manifest->path, &text, NULL, NULL))
    FOR_EACH (char, name, names)
      if (*name != '.')
        return error_set(error, "%s holds other files, such as %s; choose a new or empty directory",
                         manifest->dir, name);
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  FOR_EACH (char, line, lines)
    g_hash_table_add(manifest->before, g_strdup(line));
  manifest->file = fopen(manifest->path, "ae");
  return manifest->file || error_from_errno(error, "cannot write %s", manifest->path);
}

ExportManifest *export_manifest_open(const char *dir, GError **error) {
  if (!files_make_dir(dir, error))
    return NULL;
  g_autoptr(ExportManifest) manifest = STRUCT_NEW(
      ExportManifest, .dir = g_strdup(dir), .path = g_build_filename(dir, FILE_NAME, NULL),
      .lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .before = TABLE_OF(NULL),
      .now = TABLE_OF(NULL));
  if (manifest->lock < 0 || flock(manifest->lock, LOCK_EX) != 0) {
    error_from_errno(error, "cannot lock %s", dir);
    return NULL;
  }
  return read_lines(manifest, error) ? g_steal_pointer(&manifest) : NULL;
}

static char *line_for(const char *name, const char *bytes, gsize length) {
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, bytes, (gssize)length);
  g_autofree char *encoded = g_uri_escape_string(name, "/", FALSE);
  return g_strconcat(digest, " ", encoded, NULL);
}

// The line for what is there now: NULL for nothing, and "" for anything but a plain file.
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

// Whether the name leads to a place inside the directory, without following a link.
static gboolean stays_inside(const ExportManifest *manifest, const char *name) {
  g_auto(GStrv) parts = g_strsplit(name, "/", -1);
  g_autoptr(GString) path = g_string_new(manifest->dir);
  for (char **part = parts; *part; part++) {
    g_string_append_printf(path, "/%s", *part);
    if (!strcmp(*part, "..") || g_file_test(path->str, G_FILE_TEST_IS_SYMLINK))
      return FALSE;
  }
  return TRUE;
}

gboolean export_manifest_write(ExportManifest *manifest, const char *name, const char *text,
                               GError **error) {
  g_autofree char *path = g_build_filename(manifest->dir, name, NULL);
  g_autofree char *there = line_on_disk(path, name);
  if (!stays_inside(manifest, name) || (there && !g_hash_table_contains(manifest->before, there)))
    return error_set(error,
                     "%s is not as an export left it; move it away, or choose another "
                     "directory",
                     path);
  char *line = line_for(name, text, strlen(text));
  g_hash_table_add(manifest->now, line);
  if (!g_strcmp0(there, line))
    return TRUE;
  // List the file before writing it, so that a killed export leaves no page that the next refuses.
  if (fprintf(manifest->file, "%s\n", line) < 0 || fflush(manifest->file) != 0)
    return error_from_errno(error, "cannot write %s", manifest->path);
  return files_write(path, text, strlen(text), FILES_PLAIN, error);
}

static void remove_stale(const ExportManifest *manifest, const char *line) {
  const char *space = strchr(line, ' ');
  g_autofree char *name = space ? g_uri_unescape_string(space + 1, NULL) : NULL;
  if (!name || !stays_inside(manifest, name))
    return;
  g_autofree char *path = g_build_filename(manifest->dir, name, NULL);
  g_autofree char *there = line_on_disk(path, name);
  if (g_strcmp0(there, line) != 0)
    return;
  // The file, then each directory that this leaves empty.
  char *const top = path + strlen(path) - strlen(name);
  for (char *slash; g_remove(path) == 0 && (slash = strrchr(top, '/'));)
    *slash = '\0';
}

gboolean export_manifest_finish(ExportManifest *manifest, GError **error) {
  g_autoptr(GList) before = g_hash_table_get_keys(manifest->before);
  for (const GList *line = before; line; line = line->next)
    if (!g_hash_table_contains(manifest->now, line->data))
      remove_stale(manifest, line->data);
  g_autoptr(GPtrArray) lines = list_new();
  g_autoptr(GList) now = g_hash_table_get_keys(manifest->now);
  for (const GList *line = now; line; line = line->next)
    list_addf(lines, "%s\n", (char *)line->data);
  list_sort(lines, strcmp);
  g_autofree char *text = list_join(lines, "");
  return files_write(manifest->path, text, strlen(text), FILES_PLAIN, error);
}
