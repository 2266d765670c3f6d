// Its size is kept in a note, and counted afresh once a day or when the note says that it is full.
#include "build/cache_trim.h"

#include "base/files.h"
#include "base/json.h"
#include "base/list.h"
#include "base/scratch.h"
#include "base/wait.h"

#include <sys/stat.h>

enum { DEFAULT_MIB = 10240, DAY_SECONDS = 24 * 3600 };

typedef struct {
  const char *path;
  double used;
  gint64 bytes;
} Kept;

static double seconds_of(struct timespec time) {
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int by_use(gconstpointer a, gconstpointer b) {
  const Kept *x = a, *y = b;
  return (x->used > y->used) - (x->used < y->used);
}

// Gives what is left. It goes a tenth below the cap, so that the next command need not count again.
static gint64 evict(const char *cache, gint64 cap) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, cache, "{objects/*,entries/*,downloads,digests}/*");
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Kept));
  gint64 total = 0;
  FOR_EACH (char, path, paths) {
    struct stat info = {0};
    lstat(path, &info);
    const Kept kept = {path, MAX(seconds_of(info.st_atim), seconds_of(info.st_mtim)),
                       files_size(path)};
    g_array_append_val(all, kept);
    total += kept.bytes;
  }
  g_array_sort(all, by_use);
  const gint64 goal = total > cap ? cap - cap / 10 : cap;
  for (guint i = 0; i < all->len && total > goal; i++) {
    files_remove(g_array_index(all, Kept, i).path);
    total -= g_array_index(all, Kept, i).bytes;
  }
  return total;
}

void cache_trim(const Home *home, gint64 growth) {
  if (!growth)
    return;
  gboolean alone = FALSE;
  g_auto(Lock) lock = scratch_hold_off(home->temp, &alone);
  g_autofree char *path = g_build_filename(home->cache, "size.json", NULL);
  g_autoptr(json_t) note = json_load_file(path, 0, NULL);
  const gint64 cap = (gint64)config_get_number(home->config, "cache-mib", DEFAULT_MIB) << 20;
  gint64 bytes = json_get_integer(note, "bytes") + growth, day = json_get_integer(note, "day");
  if (lock >= 0 && alone && (bytes > cap || day != time(NULL) / DAY_SECONDS)) {
    bytes = evict(home->cache, cap);
    day = time(NULL) / DAY_SECONDS;
  }
  g_autoptr(json_t) fresh =
      json_pack("{sI sI}", "bytes", (json_int_t)bytes, "day", (json_int_t)day);
  files_remove(path); // replacing it would wait for the disk
  json_save(fresh, path, NULL);
}
