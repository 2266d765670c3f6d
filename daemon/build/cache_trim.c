// The cache's size is kept in size.json, and is counted afresh once a day or when that file says
// that the cache is full.
#include "build/cache_trim.h"

#include "base/scratch.h"
#include "base/wait.h"

#include <sys/stat.h>

enum { DEFAULT_MIB = 10240, DAY_SECONDS = 24 * 3600 };

// Gives the bytes left. It goes a tenth below the cap, so that the next command need not count
// again.
static gint64 evict(const char *cache, gint64 cap) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, cache, "{objects/*,entries/*,downloads,digests,trees}/*");
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Evictable));
  gint64 total = 0;
  FOR_EACH (char, path, paths) {
    struct stat info = {0};
    lstat(path, &info);
    // Counting a tree reads its directory, which is no use of it.
    const gint64 read_at = S_ISDIR(info.st_mode) ? 0 : FILES_TIME(info.st_atim);
    const Evictable file = {path, MAX(read_at, FILES_TIME(info.st_mtim)), files_size(path)};
    g_array_append_val(all, file);
    total += file.bytes;
  }
  files_sort_by_use(all);
  const gint64 goal = total > cap ? cap - cap / 10 : cap;
  for (guint i = 0; i < all->len && total > goal; i++) {
    files_remove(g_array_index(all, Evictable, i).path);
    total -= g_array_index(all, Evictable, i).bytes;
  }
  return total;
}

void cache_trim(const Home *home, gint64 growth) {
  if (!growth)
    return;
  gboolean no_other_command = FALSE;
  g_auto(Lock) lock = scratch_hold_off(home->temp, &no_other_command);
  g_autofree char *path = g_build_filename(home->cache, "size.json", NULL);
  g_autoptr(json_t) note = json_load_file(path, 0, NULL);
  const gint64 cap = (gint64)config_get_number(home->config, "cache-mib", DEFAULT_MIB) << 20;
  gint64 bytes = MIN(json_get_integer(note, "bytes") + growth, G_MAXINT64 / 2),
         day = json_get_integer(note, "day");
  if (lock >= 0 && no_other_command && (bytes > cap || day != time(NULL) / DAY_SECONDS)) {
    bytes = evict(home->cache, cap);
    day = time(NULL) / DAY_SECONDS;
  }
  g_autoptr(json_t) fresh =
      json_pack("{sI sI}", "bytes", (json_int_t)bytes, "day", (json_int_t)day);
  files_remove(path); // replacing it would wait for the disk
  json_save(fresh, path, NULL);
}
