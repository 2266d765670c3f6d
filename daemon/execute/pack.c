#include "execute/pack.h"

#include "base/assets.h"
#include "base/digest.h"
#include "base/stop.h"
#include "execute/worker_files.h"
#include "model/tree_notes.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

gboolean pack_recognise(const char *path) {
  static const char start[] = "#!/bin/sh\n# A cubisect pack";
  g_autoptr(GMappedFile) file = files_is_file(path) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
  return file && g_mapped_file_get_length(file) >= sizeof start &&
         !memcmp(g_mapped_file_get_contents(file), start, sizeof start - 1);
}

gboolean pack_check_path(const char *path, GError **error) {
  g_autofree char *dir = g_path_get_dirname(path);
  if (access(dir, W_OK) != 0)
    return error_from_errno(error, "cannot write the pack %s", path);
  GStatBuf info;
  return g_stat(path, &info) != 0 || (S_ISREG(info.st_mode) && !info.st_size) ||
         pack_recognise(path) ||
         error_set(error, "--pack would overwrite %s, which is not a pack; name a new file", path);
}

// All files get one time, so that make finds nothing to do. tar warns of zero, and of times ahead
// of the node's clock.
static struct archive_entry *entry_new(const char *name, mode_t mode) {
  struct archive_entry *entry = archive_entry_new();
  archive_entry_set_pathname(entry, name);
  archive_entry_set_mode(entry, mode);
  archive_entry_set_mtime(entry, TREE_STALE_TIME / G_USEC_PER_SEC + 1, 0);
  return entry;
}

// Takes `entry`.
static gboolean add_entry(struct archive *archive, struct archive_entry *entry, const void *bytes,
                          gsize length, GError **error) {
  archive_entry_set_size(entry, (la_int64_t)length);
  const gboolean written =
      archive_write_header(archive, entry) >= ARCHIVE_WARN &&
      (!length || archive_write_data(archive, bytes, length) == (la_ssize_t)length);
  archive_entry_free(entry);
  return written || error_set(error, "%s", g_strerror(archive_errno(archive)));
}

// Takes `entry`.
static gboolean add_content(struct archive *archive, struct archive_entry *entry, const char *path,
                            GError **error) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
  if (file && !stop_requested())
    return add_entry(archive, entry, g_mapped_file_get_contents(file),
                     g_mapped_file_get_length(file), error);
  archive_entry_free(entry);
  return file && error_set(error, "stopped");
}

static gboolean add_file(struct archive *archive, const char *name, const char *path,
                         GError **error) {
  return add_content(archive, entry_new(name, AE_IFREG | FILES_EXECUTABLE), path, error);
}

// `carried` has the name of the first file with each content, to which the others are hard links.
static gboolean add_tree_entry(struct archive *archive, const char *name, const char *path,
                               GHashTable *carried, GError **error) {
  struct stat info;
  if (lstat(path, &info) != 0 ||
      !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISLNK(info.st_mode)))
    return TRUE;
  struct archive_entry *entry = entry_new(name, info.st_mode | S_IRUSR | S_IWUSR);
  g_autofree char *target = S_ISLNK(info.st_mode) ? g_file_read_link(path, NULL) : NULL;
  archive_entry_set_symlink(entry, target);
  if (!S_ISREG(info.st_mode))
    return add_entry(archive, entry, NULL, 0, error);
  const gboolean is_stale = tree_notes_is_stale(path);
  if (is_stale)
    archive_entry_set_mtime(entry, TREE_STALE_TIME / G_USEC_PER_SEC, 0);
  g_autofree char *digest = digest_read(path);
  g_autofree char *key = g_strdup_printf("%s %o %d", digest, info.st_mode, is_stale);
  const char *first = g_hash_table_lookup(carried, key);
  archive_entry_set_hardlink(entry, first);
  if (first)
    return add_entry(archive, entry, NULL, 0, error);
  g_hash_table_insert(carried, g_steal_pointer(&key), g_strdup(name));
  return add_content(archive, entry, path, error);
}

static gboolean add_dirs(struct archive *archive, const GPtrArray *dirs, GError **error) {
  g_autoptr(GHashTable) carried = TABLE_OF(g_free);
  for (guint i = 0; i < dirs->len; i++) {
    g_autoptr(GPtrArray) names = files_walk_all(dirs->pdata[i]);
    FOR_EACH (char, name, names) {
      g_autofree char *path = g_build_filename(dirs->pdata[i], name, NULL);
      g_autofree char *inside = g_strdup_printf(PACK_DIRS "/%u/%s", i, name);
      const gboolean is_needed = !files_is_under(name, "caches") && !strstr(name, "/.git/");
      if (is_needed && !add_tree_entry(archive, inside, path, carried, error))
        return FALSE;
    }
  }
  return TRUE;
}

// Adds each file once, and points the jobs at the copies.
static gboolean add_job_files(struct archive *archive, const GPtrArray *jobs, GError **error) {
  g_autoptr(GHashTable) carried = TABLE_OF(g_free);
  g_autoptr(GPtrArray) with_baselines = g_ptr_array_new();
  FOR_EACH (Job, job, jobs)
    for (Job *each = job; each; each = each->baseline)
      g_ptr_array_add(with_baselines, each);
  FOR_EACH (Job, job, with_baselines) {
    FOR_MEMBER (name, path, job->files) {
      char *inside = g_hash_table_lookup(carried, json_string_value(path));
      if (!inside) {
        inside = g_strdup_printf("files/%u", g_hash_table_size(carried));
        g_hash_table_insert(carried, g_strdup(json_string_value(path)), inside);
        if (!add_file(archive, inside, json_string_value(path), error))
          return FALSE;
      }
      json_string_set(path, inside);
    }
  }
  return TRUE;
}

static gboolean add_all(struct archive *archive, Batch *batch, GError **error) {
  g_autoptr(json_t) own = worker_files();
  FOR_MEMBER (name, path, own)
    if (!add_file(archive, name, json_string_value(path), error))
      return FALSE;
  if (!add_dirs(archive, batch->dirs, error) || !add_job_files(archive, batch->jobs, error))
    return FALSE;
  g_autoptr(json_t) manifest = batch_to_json(batch);
  g_autofree char *text = json_line(manifest);
  return add_entry(archive, entry_new(PACK_MANIFEST, AE_IFREG | FILES_PLAIN), text, strlen(text),
                   error) &&
         (archive_write_close(archive) == ARCHIVE_OK ||
          error_set(error, "%s", g_strerror(archive_errno(archive))));
}

static gboolean write_to(int fd, Batch *batch, GError **error) {
  const char *header = asset_text("daemon/execute/pack-header.sh");
  if (write(fd, header, strlen(header)) != (ssize_t)strlen(header))
    return error_from_errno(error, "writing");
  struct archive *archive = archive_write_new();
  archive_write_set_format_pax_restricted(archive);
  archive_write_add_filter_gzip(archive);
  archive_write_set_bytes_in_last_block(archive, 1);
  archive_write_open_fd(archive, fd);
  const gboolean written = add_all(archive, batch, error);
  archive_write_free(archive);
  return written;
}

gboolean pack_write(const char *path, Batch *batch, GError **error) {
  g_autofree char *partial = g_strconcat(path, ".XXXXXX", NULL);
  const int fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, FILES_EXECUTABLE);
  if (fd < 0)
    return error_from_errno(error, "cannot write the pack %s", path);
  gboolean written = write_to(fd, batch, error);
  written = g_close(fd, written ? error : NULL) && written &&
            (g_rename(partial, path) == 0 || error_from_errno(error, "renaming"));
  if (!written) {
    g_remove(partial);
    g_prefix_error(error, "cannot write the pack %s: ", path);
  }
  return written;
}
