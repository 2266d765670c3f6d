// A version in use has a shared lock on its directory, whose modification time is its last use.
// Evicting takes the exclusive lock and renames the directory away, so a version is never partial.
#include "catalog/store.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

#define SIZE_NOTE ".cubisect-size"
#define INSTALL_LOCKS ".locks"

enum { DEFAULT_MIB = 30720 };

static GHashTable *holds; // prefix -> descriptor
static GMutex holds_lock;

char *store_path(const Home *home, const char *list, const char *version) {
  return g_build_filename(home->store, list, version, NULL);
}

GPtrArray *store_versions(const Home *home, const char *list) {
  g_autofree char *dir = store_path(home, list, NULL);
  GPtrArray *names = files_list(dir);
  REMOVE_IF(char, each, names, files_is_litter(each));
  return names;
}

// The version's own directory, for a prefix at or below it; NULL outside the store.
static char *version_dir(const Home *home, const char *prefix) {
  g_autofree char *real = files_resolve(home->store);
  const char *store = files_is_under(prefix, home->store) ? home->store : real;
  g_autoptr(GPtrArray) parts =
      list_split(store && files_is_under(prefix, store) ? prefix + strlen(store) : NULL, "/");
  return parts->len < 2 ? NULL : store_path(home, parts->pdata[0], parts->pdata[1]);
}

static void close_descriptor(gpointer fd) { close(GPOINTER_TO_INT(fd)); }

void store_hold(const Home *home, const char *prefix) {
  g_autofree char *dir = version_dir(home, prefix);
  HOLD(&holds_lock);
  if (!holds)
    holds = TABLE_OF(close_descriptor);
  if (!dir || g_hash_table_contains(holds, dir))
    return;
  const int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd >= 0) {
    flock(fd, LOCK_SH);
    futimens(fd, NULL);
    g_hash_table_insert(holds, g_strdup(dir), GINT_TO_POINTER(fd));
  }
}

void store_release(void) {
  HOLD(&holds_lock);
  g_clear_pointer(&holds, g_hash_table_unref);
}

static char *install_lock_path(const char *prefix) {
  g_autofree char *parent = g_path_get_dirname(prefix);
  g_autofree char *version = g_path_get_basename(prefix);
  return g_build_filename(parent, INSTALL_LOCKS, version, NULL);
}

Lock store_lock_for_install(const char *prefix, GError **error) {
  g_autofree char *path = install_lock_path(prefix);
  g_autofree char *dir = g_path_get_dirname(path);
  return files_make_dir(dir, error) ? wait_for_file(path, error) : -1;
}

static gboolean is_being_installed(const char *prefix) {
  g_autofree char *path = install_lock_path(prefix);
  g_auto(Lock) lock = open(path, O_RDONLY | O_CLOEXEC);
  return lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0;
}

// A version never changes, so it is measured once. Noting that is not a use of it.
static gint64 size_of(const char *dir, const struct stat *info) {
  g_autofree char *text = files_read_note(dir, SIZE_NOTE);
  if (!text) {
    text = g_strdup_printf("%" G_GINT64_FORMAT, files_size(dir));
    files_write_note(dir, SIZE_NOTE, text, NULL);
    utimensat(AT_FDCWD, dir, (struct timespec[]){info->st_atim, info->st_mtim}, 0);
  }
  return g_ascii_strtoll(text, NULL, 10);
}

static gboolean evict(const Home *home, const char *dir) {
  g_auto(Lock) lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0)
    return FALSE;
  g_autofree char *parent = store_path(home, ".staging", NULL);
  g_autoptr(Scratch) bin = scratch_new(parent, NULL);
  g_autofree char *aside = bin ? g_build_filename(bin->path, "evicted", NULL) : NULL;
  return aside && g_rename(dir, aside) == 0;
}

void store_trim(const Home *home) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, home->store, "*/*");
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Evictable));
  gint64 excess = -(gint64)(config_get_number(home->config, "store-mib", DEFAULT_MIB) << 20);
  FOR_EACH (char, path, paths) {
    struct stat info;
    if (lstat(path, &info) != 0 || !S_ISDIR(info.st_mode)) // a link is not ours
      continue;
    if (is_being_installed(path))
      continue;
    const Evictable stored = {path, FILES_TIME(info.st_mtim), size_of(path, &info)};
    g_array_append_val(all, stored);
    excess += stored.bytes;
  }
  files_sort_by_use(all);
  for (guint i = 0; i < all->len && excess > 0; i++) {
    const Evictable *stored = &g_array_index(all, Evictable, i);
    if (evict(home, stored->path)) {
      excess -= stored->bytes;
      progress_say("evicted %s, to keep the store within store-mib",
                   stored->path + strlen(home->store) + 1);
    }
  }
}
