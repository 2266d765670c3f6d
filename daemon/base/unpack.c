// libarchive only reads here: its disk writer sets the umask back and forth, which is not safe
// beside other threads. No path climbs and no link leads outside, so nothing can be written there.
#include "base/unpack.h"

#include "base/error.h"
#include "base/files.h"
#include "base/stop.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

typedef struct archive ArchiveReader;
typedef struct archive_entry ArchiveEntry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArchiveReader, archive_read_free)

typedef struct {
  const char *root, *wanted;
  gboolean strip; // the top directory
} UnpackTarget;

static gboolean reader_failed(ArchiveReader *reader, GError **error) {
  const char *why = archive_error_string(reader);
  return error_set(error, "%s", why ? why : "it is damaged");
}

static gboolean refuse(ArchiveEntry *entry, const char *why, GError **error) {
  const char *name = archive_entry_pathname(entry);
  g_autofree char *shown = text_printable(name ? name : "");
  return error_set(error, "its entry '%s' %s; do not trust where it came from", shown, why);
}

static gboolean is_text(const char *name) { return name && g_utf8_validate(name, -1, NULL); }

static gboolean only_descends(const char *path) {
  return !text_matches("\\A/|(\\A|/)\\.\\.(/|\\z)", path);
}

// The path with or without its top directory, or NULL for one that is absolute or climbs.
static char *inner_path(const char *name, gboolean strip) {
  const char *pattern = strip ? "(?s)\\A(?:\\./)*[^/]+/*(.*)" : "(?s)\\A(?:\\.(?:/+|\\z))*(.*)";
  return is_text(name) && only_descends(name) ? text_capture(pattern, name, 1) : NULL;
}

// A zip's entry can hold far more than its header says, and only that was counted.
static gboolean copy_data(ArchiveReader *reader, ArchiveEntry *entry, int fd, GError **error) {
  char block[1 << 16];
  gint64 room = archive_entry_size(entry);
  for (la_ssize_t count; (count = archive_read_data(reader, block, sizeof block));) {
    if (count < 0)
      return reader_failed(reader, error);
    room -= count;
    if (room < 0)
      return refuse(entry, "is larger than it says", error);
    if (!files_write_all(fd, block, (gsize)count))
      return error_set(error, "%s", g_strerror(errno));
  }
  return TRUE;
}

static gboolean write_file(ArchiveReader *reader, ArchiveEntry *entry, const char *path,
                           GError **error) {
  const int mode = archive_entry_perm(entry) & S_IXUSR ? FILES_EXECUTABLE : FILES_PLAIN;
  const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0)
    return error_from_errno(error, "cannot create %s", path);
  const gboolean written = copy_data(reader, entry, fd, error);
  return g_close(fd, written ? error : NULL) && written;
}

static gboolean write_hard_link(ArchiveEntry *entry, const UnpackTarget *into, const char *path,
                                GError **error) {
  g_autofree char *name = inner_path(archive_entry_hardlink(entry), into->strip);
  g_autofree char *named = name ? g_build_filename(into->root, name, NULL) : NULL;
  // Resolved, since a symbolic link would mean something else in another directory.
  g_autofree char *target = named ? files_resolve(named) : NULL;
  if (!target)
    return refuse(entry, "links outside what is unpacked", error);
  return link(target, path) == 0 || error_from_errno(error, "cannot create %s", path);
}

// A link may climb only at its start: a name may be a link too, so ".." after it can lead anywhere.
static gboolean write_symlink(ArchiveEntry *entry, const char *root, const char *path,
                              GError **error) {
  const char *target = archive_entry_symlink(entry);
  g_autofree char *parent = g_path_get_dirname(path);
  g_autofree char *start = files_resolve(parent);
  g_autofree char *climb = is_text(target) ? text_capture("\\A(\\.\\./)*", target, 0) : NULL;
  g_autofree char *highest = start && climb ? g_canonicalize_filename(climb, start) : NULL;
  if (!highest || !files_is_under(highest, root) || !only_descends(target + strlen(climb)))
    return refuse(entry, "links outside the archive", error);
  return symlink(target, path) == 0 || error_from_errno(error, "cannot create %s", path);
}

static gboolean unpack_entry(ArchiveReader *reader, ArchiveEntry *entry, const UnpackTarget *into,
                             GError **error) {
  g_autofree char *name = inner_path(archive_entry_pathname(entry), into->strip);
  if (!name)
    return refuse(entry, "leads outside the archive", error);
  if (!*name || archive_entry_filetype(entry) == AE_IFDIR || !text_matches(into->wanted, name))
    return TRUE;
  g_autofree char *path = g_build_filename(into->root, name, NULL);
  g_autofree char *parent = g_path_get_dirname(path);
  if (!files_make_dir(parent, error))
    return FALSE;
  unlink(path); // an earlier archive's, if any
  if (archive_entry_hardlink(entry))
    return write_hard_link(entry, into, path, error);
  if (archive_entry_filetype(entry) == AE_IFLNK)
    return write_symlink(entry, into->root, path, error);
  return archive_entry_filetype(entry) == AE_IFREG ? write_file(reader, entry, path, error)
                                                   : refuse(entry, "is not a file", error);
}

static gboolean unpack_entries(ArchiveReader *reader, const UnpackTarget *into, GError **error) {
  gint64 room = (gint64)UNPACK_MOST_GIB << 30;
  for (int count = 0; !stop_requested(); count++) {
    ArchiveEntry *entry = NULL;
    const int status = archive_read_next_header(reader, &entry);
    if (status == ARCHIVE_EOF)
      return TRUE;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) // a warning is about a name's encoding
      return reader_failed(reader, error);
    const gint64 size = archive_entry_size(entry);
    if (count == UNPACK_MOST_ENTRIES || size < 0 || size > room)
      return refuse(entry, "makes it unreasonably large", error);
    room -= size;
    if (!unpack_entry(reader, entry, into, error))
      return FALSE;
  }
  return error_set(error, "stopped");
}

static ArchiveReader *reader_open(GBytes *archive, GError **error) {
  g_autoptr(ArchiveReader) reader = archive_read_new();
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip_seekable(reader);
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  const void *bytes = g_bytes_get_data(archive, NULL);
  if (archive_read_open_memory(reader, bytes, g_bytes_get_size(archive)) == ARCHIVE_OK)
    return g_steal_pointer(&reader);
  reader_failed(reader, error);
  return NULL;
}

static gboolean unpack(GBytes *archive, const char *dir, const char *wanted, gboolean strip,
                       GError **error) {
  if (!files_make_dir(dir, error))
    return FALSE;
  g_autofree char *root = files_resolve(dir);
  if (!root)
    return error_from_errno(error, "cannot write to %s", dir);
  g_autoptr(ArchiveReader) reader = reader_open(archive, error);
  return reader && unpack_entries(reader, &(UnpackTarget){root, wanted, strip}, error);
}

gboolean unpack_into(GBytes *archive, const char *dir, const char *wanted, GError **error) {
  return unpack(archive, dir, wanted, TRUE, error);
}

// Asked before anything is written, since a link is judged by where it will lie.
static gboolean has_one_top(GBytes *archive) {
  g_autoptr(ArchiveReader) reader = reader_open(archive, NULL);
  g_autofree char *top = NULL;
  ArchiveEntry *entry = NULL;
  for (int count = 0; reader && count < UNPACK_MOST_ENTRIES && !stop_requested(); count++) {
    const int status = archive_read_next_header(reader, &entry);
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
      break;
    g_autofree char *name = inner_path(archive_entry_pathname(entry), FALSE);
    if (!name || !*name)
      continue;
    g_autofree char *first = g_strndup(name, strcspn(name, "/"));
    if ((top && strcmp(top, first) != 0) ||
        (!strchr(name, '/') && archive_entry_filetype(entry) != AE_IFDIR))
      return FALSE;
    if (!top)
      top = g_steal_pointer(&first);
  }
  return TRUE;
}

gboolean unpack_all(GBytes *archive, const char *dir, GError **error) {
  if (!unpack(archive, dir, "", has_one_top(archive), error))
    return FALSE;
  g_autoptr(GPtrArray) names = files_list(dir);
  return names->len || error_set(error, "it holds no files");
}

char *unpack_stem(const char *name) {
  return is_text(name)
             ? text_capture("(?i)\\A(.+)\\.(zip|tgz|tbz2|txz|tar(\\.(gz|bz2|xz|zst))?)\\z", name, 1)
             : NULL;
}
