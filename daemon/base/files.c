#include "base/files.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { DEEPEST = 32, BLOCK = 1 << 16, STAT_BLOCK = 512, LARGEST_TEXT_MIB = 256 };

gboolean files_make_dir(const char *path, GError **error) {
  return g_mkdir_with_parents(path, 0777) == 0 || error_from_errno(error, "cannot create %s", path);
}

gboolean files_write(const char *path, const void *bytes, gsize length, int mode, GError **error) {
  g_autofree char *dir = g_path_get_dirname(path);
  return files_make_dir(dir, error) &&
         g_file_set_contents_full(
             path, length ? bytes : "", (gssize)length,
             G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, mode, error);
}

gboolean files_write_all(int fd, const char *bytes, gsize length) {
  gsize done = 0;
  for (ssize_t count; done < length && (count = write(fd, bytes + done, length - done)) > 0;)
    done += (gsize)count;
  return done == length;
}

char *files_read(const char *path, guint most_mib, gsize *length, GError **error) {
  const gsize most = (gsize)most_mib << 20;
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  struct stat info = {0};
  ssize_t count = fd < 0 || fstat(fd, &info) != 0 ? -1 : 0;
  g_autoptr(GString) bytes = g_string_new(NULL);
  char block[BLOCK];
  while (count >= 0 && MAX(bytes->len, (gsize)info.st_size) <= most &&
         (count = read(fd, block, sizeof block)) > 0)
    g_string_append_len(bytes, block, count);
  const gboolean fits = MAX(bytes->len, (gsize)info.st_size) <= most;
  if (count < 0)
    error_from_errno(error, "cannot read %s", path);
  else if (!fits)
    error_set(error, "%s is larger than the limit of %u MiB", path, most_mib);
  if (fd >= 0)
    close(fd);
  *length = bytes->len;
  return count >= 0 && fits ? g_string_free(g_steal_pointer(&bytes), FALSE) : NULL;
}

char *files_read_text(const char *path, GError **error) {
  gsize length = 0;
  g_autofree char *bytes = files_read(path, LARGEST_TEXT_MIB, &length, error);
  if (!bytes)
    return NULL;
  if (memchr(bytes, 0, length))
    return error_null(error, "%s:1: this is UTF-16 or binary, not plain text; save it as UTF-8",
                      path);
  return text_normalise(bytes, length);
}

gboolean files_write_note(const char *dir, const char *name, const char *text, GError **error) {
  g_autofree char *path = g_build_filename(dir, name, NULL);
  return files_write(path, text, strlen(text), FILES_PLAIN, error);
}

char *files_read_note(const char *dir, const char *name) {
  g_autofree char *path = g_build_filename(dir, name, NULL);
  return files_read_text(path, NULL);
}

gboolean files_copy(const char *from, const char *to, GError **error) {
  g_autofree char *bytes = NULL;
  gsize length = 0;
  return g_file_get_contents(from, &bytes, &length, error) &&
         files_write(to, bytes, length, FILES_EXECUTABLE, error);
}

gboolean files_clone(const char *from, const char *to, gint64 modified, GError **error) {
  struct stat info;
  const int source = open(from, O_RDONLY | O_CLOEXEC);
  if (source < 0)
    return error_from_errno(error, "cannot read %s", from);
  fstat(source, &info);
  files_remove(to);
  const int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, info.st_mode | S_IWUSR);
  ssize_t count = copy < 0 ? -1 : 1;
  while (count > 0)
    count = sendfile(copy, source, NULL, G_MAXINT / 2);
  const struct timespec time = {modified / G_USEC_PER_SEC, modified % G_USEC_PER_SEC * 1000};
  const gboolean copied = (count == 0 && futimens(copy, (struct timespec[]){time, time}) == 0) ||
                          error_from_errno(error, "cannot write %s", to);
  close(source);
  if (copy >= 0)
    close(copy);
  return copied;
}

gboolean files_contains(const char *path, const char *text) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  const gsize length = file ? g_mapped_file_get_length(file) : 0;
  return length && memmem(g_mapped_file_get_contents(file), length, text, strlen(text));
}

void files_remove(const char *path) {
  struct stat info;
  if (lstat(path, &info) == 0 && S_ISDIR(info.st_mode)) {
    g_chmod(path, S_IRWXU);
    g_autoptr(GPtrArray) names = files_list(path);
    FOR_EACH (char, name, names) {
      g_autofree char *inner = g_build_filename(path, name, NULL);
      files_remove(inner);
    }
  }
  g_remove(path);
}

gboolean files_is_dir(const char *path) { return g_file_test(path, G_FILE_TEST_IS_DIR); }

gboolean files_is_file(const char *path) { return g_file_test(path, G_FILE_TEST_IS_REGULAR); }

gboolean files_is_under(const char *path, const char *dir) {
  const size_t length = strlen(dir);
  return length && !strncmp(path, dir, length) &&
         (dir[length - 1] == '/' || path[length] == '/' || !path[length]);
}

char *files_resolve(const char *path) { return realpath(path, NULL); }

GPtrArray *files_list(const char *dir) {
  GPtrArray *names = list_new();
  g_autoptr(GDir) reader = g_dir_open(dir, 0, NULL);
  for (const char *name; reader && (name = g_dir_read_name(reader));)
    list_add(names, name);
  list_sort(names, strcmp);
  return names;
}

gboolean files_is_litter(const char *name) {
  return name[0] == '.' || name[0] == '#' || g_str_has_suffix(name, "~") ||
         !strcmp(name, "__pycache__");
}

// `above` has the real paths of the directories on the way here, which a link may lead back to.
static void walk(GPtrArray *found, const char *root, const char *below, GPtrArray *above) {
  g_autofree char *dir = g_build_filename(root, below, NULL);
  g_autofree char *real = files_resolve(dir);
  if (!real || list_has(above, real) || above->len > DEEPEST)
    return;
  list_add(above, real);
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_autofree char *relative = g_build_filename(below, name, NULL);
    if (files_is_litter(name))
      continue;
    if (files_is_file(path))
      list_add(found, relative);
    else
      walk(found, root, relative, above);
  }
  g_ptr_array_remove_index(above, above->len - 1);
}

GPtrArray *files_walk(const char *dir) {
  GPtrArray *found = list_new();
  g_autoptr(GPtrArray) above = list_new();
  walk(found, dir, "", above);
  return found;
}

GPtrArray *files_walk_all(const char *dir) {
  GPtrArray *found = files_list(dir);
  for (guint i = 0; i < found->len; i++) {
    g_autofree char *path = g_build_filename(dir, found->pdata[i], NULL);
    struct stat info;
    g_autoptr(GPtrArray) names =
        lstat(path, &info) == 0 && S_ISDIR(info.st_mode) ? files_list(path) : list_new();
    FOR_EACH (char, name, names)
      g_ptr_array_add(found, g_build_filename(found->pdata[i], name, NULL));
  }
  return found;
}

void files_glob(GPtrArray *paths, const char *dir, const char *pattern) {
  g_autoptr(GString) full = g_string_new(NULL);
  for (const char *c = dir; *c; c++)
    g_string_append_printf(full, "%s%c", strchr("*?[{\\", *c) ? "\\" : "", *c);
  g_string_append_printf(full, "%s%s", g_str_has_suffix(dir, "/") ? "" : "/", pattern);
  glob_t found;
  if (glob(full->str, GLOB_BRACE, NULL, &found) != 0)
    return;
  for (size_t i = 0; i < found.gl_pathc; i++)
    if (g_file_test(found.gl_pathv[i], G_FILE_TEST_EXISTS))
      list_add(paths, found.gl_pathv[i]);
  globfree(&found);
}

char *files_first(const char *dir, const char *patterns) {
  g_autoptr(GPtrArray) choices = list_split(patterns, " ");
  g_autoptr(GPtrArray) paths = list_new();
  for (guint i = 0; i < choices->len && !paths->len; i++)
    files_glob(paths, dir, choices->pdata[i]);
  return paths->len ? g_strdup(paths->pdata[0]) : NULL;
}

char *files_stamp(const char *path) {
  struct stat info;
  if (stat(path, &info) != 0)
    return g_strdup("absent");
  if (!S_ISREG(info.st_mode))
    return g_strdup("directory");
  return g_strdup_printf("%lx-%lx-%lx-%lx.%lx-%lx.%lx", info.st_dev, info.st_ino, info.st_size,
                         info.st_mtim.tv_sec, info.st_mtim.tv_nsec, info.st_ctim.tv_sec,
                         info.st_ctim.tv_nsec);
}

gboolean files_link(const char *target, const char *path, GError **error) {
  g_autofree char *parent = g_path_get_dirname(path);
  return files_make_dir(parent, error) && (symlink(target, path) == 0 || errno == EEXIST ||
                                           error_from_errno(error, "cannot create %s", path));
}

gint64 files_size(const char *path) {
  struct stat info;
  if (lstat(path, &info) != 0)
    return 0;
  gint64 bytes = info.st_blocks * STAT_BLOCK;
  g_autoptr(GPtrArray) names = S_ISDIR(info.st_mode) ? files_list(path) : list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    bytes += files_size(inner);
  }
  return bytes;
}

// Some file systems do not count, and give no blocks at all.
gint64 files_room(const char *path) {
  struct statvfs info;
  if (statvfs(path, &info) != 0 || !info.f_blocks)
    return G_MAXINT64;
  return info.f_files && !info.f_favail ? 0 : (gint64)(info.f_bavail * info.f_frsize);
}

void files_glob_resolved(GPtrArray *into, const char *root, const char *pattern) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, root, pattern);
  FOR_EACH (char, path, paths) {
    g_autofree char *real = files_resolve(path);
    if (real)
      list_add_once(into, real);
  }
}

static int by_use(gconstpointer a, gconstpointer b) {
  const Evictable *x = a, *y = b;
  return (x->used > y->used) - (x->used < y->used);
}

void files_sort_by_use(GArray *evictables) { g_array_sort(evictables, by_use); }
