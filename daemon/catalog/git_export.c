// Each entry is made anew, inside a directory that was just made, so nothing is ever written
// through a link or outside the top.
#include "catalog/git_export.h"

#include "base/stop.h"
#include "base/unpack.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define UNREADABLE "cannot read its files (is the repository a partial clone?)"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_blob, git_blob_free)

typedef struct {
  git_repository *repository;
  GPtrArray *wanted;     // absolute
  gint64 entries, bytes; // so far
  gboolean counting;     // first, since a small repository can name one tree a billion times
} Export;

static gboolean is_wanted(const Export *export, const char *path) {
  FOR_EACH (char, wanted, export->wanted)
    if (files_is_under(path, wanted) || files_is_under(wanted, path))
      return TRUE;
  return FALSE;
}

static gboolean write_file(const char *path, const char *bytes, gsize length, int mode,
                           GError **error) {
  const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0)
    return error_from_errno(error, "cannot create %s", path);
  const gboolean written =
      files_write_all(fd, bytes, length) || error_from_errno(error, "cannot write %s", path);
  return g_close(fd, written ? error : NULL) && written;
}

static gboolean write_blob(Export *export, const git_tree_entry *entry, const char *path,
                           GError **error) {
  g_autoptr(git_blob) blob = NULL;
  if (!repository_check(git_blob_lookup(&blob, export->repository, git_tree_entry_id(entry)),
                        UNREADABLE, error))
    return FALSE;
  const char *bytes = git_blob_rawcontent(blob);
  const gsize length = git_blob_rawsize(blob);
  export->bytes += (gint64)length;
  const git_filemode_t mode = git_tree_entry_filemode(entry);
  if (mode != GIT_FILEMODE_LINK)
    return write_file(path, bytes, length,
                      mode == GIT_FILEMODE_BLOB_EXECUTABLE ? FILES_EXECUTABLE : FILES_PLAIN, error);
  g_autofree char *target = g_strndup(bytes, length);
  return symlink(target, path) == 0 || error_from_errno(error, "cannot create %s", path);
}

static gboolean write_tree(Export *export, const git_oid *id, const char *dir, GError **error) {
  g_autoptr(git_tree) tree = NULL;
  if (!repository_check(git_tree_lookup(&tree, export->repository, id), UNREADABLE, error))
    return FALSE;
  if (!export->counting && g_mkdir(dir, 0777) != 0)
    return error_from_errno(error, "cannot create %s", dir);
  for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
    const git_tree_entry *entry = git_tree_entry_byindex(tree, i);
    const char *name = git_tree_entry_name(entry);
    if (strchr(name, '/') || text_index(name, (const char *[]){".", "..", ".git", NULL}) >= 0)
      return error_set(error, "its tree has a name that git forbids; do not trust the repository");
    g_autofree char *path = g_build_filename(dir, name, NULL);
    const git_object_t type = git_tree_entry_type(entry);
    if (type == GIT_OBJECT_COMMIT || !is_wanted(export, path)) // the first is a submodule
      continue;
    if (++export->entries > UNPACK_MOST_ENTRIES || export->bytes >> 30 >= UNPACK_MOST_GIB)
      return error_set(error, "its tree has over %d entries or %d GiB", UNPACK_MOST_ENTRIES,
                       UNPACK_MOST_GIB);
    if (type == GIT_OBJECT_TREE ? !write_tree(export, git_tree_entry_id(entry), path, error)
                                : !export->counting && !write_blob(export, entry, path, error))
      return FALSE;
  }
  return !stop_requested() || error_set(error, "stopped");
}

gboolean git_export_commit(const git_commit *commit, const GPtrArray *wanted, const char *dir,
                           GError **error) {
  g_autofree char *top = g_canonicalize_filename(dir, NULL);
  g_autoptr(GPtrArray) paths = list_new();
  FOR_EACH (char, path, wanted)
    g_ptr_array_add(paths, g_canonicalize_filename(path, top));
  const git_oid *tree = git_commit_tree_id(commit);
  Export export = {.repository = git_commit_owner(commit), .wanted = paths}, count = export;
  count.counting = TRUE;
  return write_tree(&count, tree, top, error) && write_tree(&export, tree, top, error);
}
