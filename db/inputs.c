#include "db/inputs.h"

#include "base/digest_file.h"
#include "db/query.h"
#include "model/trial.h"

// The settings are kept under a name that no file has.
#define SETTINGS "settings"

// A directory stands for the Python packages that are installed in it.
static char *digest_of(const char *path) {
  if (!files_is_dir(path))
    return digest_file(path);
  g_autoptr(GPtrArray) packages = list_new();
  files_glob(packages, path, "*.{dist,egg}-info");
  return digest_list(packages);
}

static gboolean has_changed(const char *path, const char *stamp, const char *digest) {
  g_autofree char *stamp_now = files_stamp(path);
  const gboolean may_differ = strcmp(stamp, stamp_now) != 0 || !strcmp(stamp, "directory");
  g_autofree char *digest_now = may_differ ? digest_of(path) : g_strdup(digest);
  return g_strcmp0(digest, digest_now) != 0;
}

void inputs_refresh(Db *db, Row *row, const char *settings, gint64 run) {
  gboolean changed = FALSE;
  Query *found = query(db, "SELECT path, stamp, digest FROM inputs WHERE row_id = ?", "i", row->id);
  while (query_next(db, found)) {
    const char *path = query_text(found, 0), *digest = query_text(found, 2);
    changed =
        changed || (!strcmp(path, SETTINGS) ? strcmp(digest, settings) != 0
                                            : has_changed(path, query_text(found, 1), digest));
  }
  if (changed) {
    query_finish(db, query(db, "DELETE FROM inputs WHERE row_id = ?", "i", row->id));
    query_finish(db, query(db, "REPLACE INTO fresh_starts VALUES (?, printf('since %d', ?))", "ii",
                           row->id, run));
  }
  query_finish(db, query(db, "INSERT OR IGNORE INTO inputs VALUES (?, '" SETTINGS "', '', ?)", "it",
                         row->id, settings));
  trial_set_text(&row->inputs, "");
  for (found = query(db, "SELECT mark FROM fresh_starts WHERE row_id = ?", "i", row->id);
       query_next(db, found);)
    trial_set_text(&row->inputs, query_text(found, 0));
}

void inputs_add(Db *db, const Row *row, const char *path) {
  if (query_finish(
          db, query(db, "SELECT 1 FROM inputs WHERE row_id = ? AND path = ?", "it", row->id, path)))
    return;
  g_autofree char *stamp = files_stamp(path);
  g_autofree char *digest = digest_of(path);
  if (digest)
    query_finish(
        db, query(db, "INSERT INTO inputs VALUES (?,?,?,?)", "ittt", row->id, path, stamp, digest));
}

GHashTable *inputs_paths(Db *db, gint64 row) {
  GHashTable *paths = TABLE_OF(NULL);
  Query *found = query(db, "SELECT path FROM inputs WHERE row_id = ?", "i", row);
  while (query_next(db, found))
    g_hash_table_add(paths, g_strdup(query_text(found, 0)));
  return paths;
}
