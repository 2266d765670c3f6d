#include "db/db.h"

#include <glib/gstdio.h>
#include <sqlite3.h>
#include <unistd.h>

enum { BUSY_MS = 60000 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close)

// In one step, and so from one snapshot.
static gboolean copy(const char *path, const char *to, GError **error) {
  g_autoptr(sqlite3) source = NULL;
  g_autoptr(sqlite3) target = NULL;
  int status = sqlite3_open_v2(path, &source, SQLITE_OPEN_READWRITE, NULL);
  status = status ? status : sqlite3_busy_timeout(source, BUSY_MS);
  status = status ? status : sqlite3_open(to, &target);
  sqlite3_backup *backup = status ? NULL : sqlite3_backup_init(target, "main", source, "main");
  if (backup)
    status = sqlite3_backup_step(backup, -1);
  sqlite3_backup_finish(backup);
  return status == SQLITE_DONE ||
         error_set(error, "cannot copy %s: %s", path,
                   sqlite3_errstr(status ? status : sqlite3_errcode(target)));
}

gboolean db_backup(const char *path, const char *to, GError **error) {
  GStatBuf info;
  if (g_lstat(to, &info) == 0)
    return error_set(error, "%s already exists; name a new file", to);
  if (!files_is_file(path))
    return error_set(error, "there is no database at %s", path);
  g_autofree char *whole = g_canonicalize_filename(to, NULL); // or SQLite may take it for a URI
  g_autofree char *partial = g_strconcat(whole, ".partial-XXXXXX", NULL);
  const int fd = g_mkstemp(partial);
  if (fd < 0)
    return error_from_errno(error, "cannot write %s", to);
  close(fd);
  const gboolean done =
      copy(path, partial, error) &&
      (g_rename(partial, whole) == 0 || error_from_errno(error, "cannot write %s", to));
  g_remove(partial);
  return done;
}
