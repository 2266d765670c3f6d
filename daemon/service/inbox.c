#include "service/inbox.h"

#include "base/progress.h"
#include "engine/pack_io.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define LONGEST_PAUSE G_TIME_SPAN_MINUTE // of a copy that is still going on

// The last line of an export, and of a pack's results.
static gboolean has_end(const char *path, off_t size) {
  char end[32] = "";
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t length =
      fd < 0 ? 0 : pread(fd, end, sizeof end - 1, MAX(size - (off_t)sizeof end + 1, 0));
  if (fd >= 0)
    close(fd);
  return length > 0 && text_matches("^\\{\"end\": ?\\w+\\}\\s*\\z", end);
}

GPtrArray *inbox_arrivals(const char *dir) {
  GPtrArray *paths = list_new();
  g_autoptr(GPtrArray) names = files_list(dir);
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    GStatBuf info;
    if (files_is_litter(name) || text_matches("\\.(part|tmp)$", name) || g_stat(path, &info) != 0 ||
        !S_ISREG(info.st_mode))
      continue;
    if (has_end(path, info.st_size) || g_get_real_time() - FILES_TIME(info.st_ctim) > LONGEST_PAUSE)
      list_add(paths, path);
  }
  return paths;
}

static void reject(const char *dir, const char *path, const char *why, Run *run) {
  g_autofree char *rejected = g_build_filename(dir, "rejected", NULL);
  g_autofree char *kept = g_strdup_printf("%s/%" G_GINT64_FORMAT "-%s", rejected, g_get_real_time(),
                                          strrchr(path, '/') + 1);
  const gboolean is_moved = files_make_dir(rejected, NULL) && g_rename(path, kept) == 0;
  g_autofree char *problem = g_strconcat(why, is_moved ? "; it is now in " : NULL, rejected, NULL);
  progress_say("cubisect: %s", problem);
  run_note(run, "problems", problem);
}

void inbox_take(Db *db, const char *dir, Run *run) {
  g_autoptr(GPtrArray) paths = inbox_arrivals(dir);
  FOR_EACH (char, path, paths) {
    g_autofree char *before = files_stamp(path);
    Import import = {0};
    g_autoptr(GError) error = NULL;
    const gboolean is_read = pack_io_import(db, path, &import, &error);
    g_autofree char *after = files_stamp(path);
    // A file that was replaced meanwhile, or that the database could not take, is left for next
    // time.
    if (strcmp(before, after) != 0 || !db_check(db, NULL))
      continue;
    if (is_read && (import.unreadable || !import.finished))
      error_set(&error, "%s is damaged, and was imported as far as it is whole", path);
    if (error)
      reject(dir, path, error->message, run);
    else
      g_remove(path);
    if (is_read)
      progress_say("imported %u new trials from %s", import.added, path);
  }
}
