// A build writes its own path into test lists, scripts and programs. Each directory is given a new
// path of the same length as the old, so that one can be written over the other in any file.
#include "worker/relocate.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 200 };

typedef struct {
  const GPtrArray *from;
  GPtrArray *to;
} Moves;

static char *padded_path(const char *dir, guint number, size_t length) {
  GString *path = g_string_new(NULL);
  g_string_printf(path, "%s/%u_", dir, number);
  while (path->len < length)
    g_string_append_c(path, path->len % LONGEST_NAME || path->len + 1 == length ? '_' : '/');
  return g_string_free(path, path->len > length);
}

// Says whether it changed anything.
static gboolean rewrite(const Moves *moves, char *bytes, gsize length) {
  gboolean changed = FALSE;
  for (guint i = 0; length && i < moves->from->len; i++) {
    const size_t size = strlen(moves->from->pdata[i]);
    for (char *at = bytes;
         (at = memmem(at, length - (gsize)(at - bytes), moves->from->pdata[i], size)); at += size) {
      memcpy(at, moves->to->pdata[i], size);
      changed = TRUE;
    }
  }
  return changed;
}

// Equal files came as hard links, and are parted, since a trial may write to its own.
static gboolean rewrite_file(const Moves *moves, const char *path, GError **error) {
  struct stat info;
  g_autofree char *target = g_file_read_link(path, NULL);
  if (target && rewrite(moves, target, strlen(target)))
    return g_remove(path) == 0 && files_link(target, path, error);
  if (lstat(path, &info) != 0 || !S_ISREG(info.st_mode))
    return TRUE;
  g_autofree char *bytes = NULL;
  gsize length = 0;
  if (!g_file_get_contents(path, &bytes, &length, error))
    return FALSE;
  if (!rewrite(moves, bytes, length) && info.st_nlink == 1)
    return TRUE;
  g_remove(path);
  return files_write(path, bytes, length, (int)(info.st_mode & ACCESSPERMS), error) &&
         (utimensat(AT_FDCWD, path, (struct timespec[]){info.st_mtim, info.st_mtim}, 0) == 0 ||
          error_from_errno(error, "%s", path));
}

static gboolean move_dir(const Moves *moves, const char *dir, guint number, GError **error) {
  const char *to = moves->to->pdata[number];
  g_autofree char *unpacked = g_strdup_printf("%s/" PACK_DIRS "/%u", dir, number);
  if (!files_make_dir(to, error) ||
      (g_rename(unpacked, to) != 0 && !error_from_errno(error, "%s", unpacked)))
    return FALSE;
  g_autoptr(GPtrArray) names = files_walk_all(to);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(to, name, NULL);
    if (!rewrite_file(moves, path, error))
      return FALSE;
  }
  return TRUE;
}

Batch *relocate_pack(const char *dir, GError **error) {
  g_autofree char *manifest = g_build_filename(dir, PACK_MANIFEST, NULL);
  g_autoptr(Batch) packed = batch_load(manifest, error);
  if (!packed || !packed->dirs->len)
    return g_steal_pointer(&packed);
  g_autofree char *real = files_resolve(dir);
  g_autoptr(GPtrArray) places = list_new();
  const Moves moves = {packed->dirs, places};
  FOR_EACH (char, old, packed->dirs) {
    char *place = padded_path(real, places->len, strlen(old));
    if (!place)
      return error_null(error, "the path of %s is too long; set TMPDIR to a shorter one", dir);
    g_ptr_array_add(places, place);
  }
  for (guint i = 0; i < places->len; i++)
    if (!move_dir(&moves, dir, i, error))
      return NULL;
  return rewrite_file(&moves, manifest, error) ? batch_load(manifest, error) : NULL;
}
