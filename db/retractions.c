// The retraction and the list of the cells that it touches are stored at once. Those cells are then
// counted again in short transactions, so that a long history does not hold up other writers.
#include "db/retractions.h"

#include "db/query.h"

#define LONGEST_LOCK (500 * G_TIME_SPAN_MILLISECOND)
#define PAUSE (110 * G_TIME_SPAN_MILLISECOND) // a waiting writer looks every 100 ms

static void count_again(Db *db, gint64 cell) {
  static const char *const statements[] = {
      "DELETE FROM tallies WHERE cell_id = ?",
      "DELETE FROM measures WHERE cell_id = ?",
      "DELETE FROM cell_machines WHERE cell_id = ?",
      "DELETE FROM stale_cells WHERE cell_id = ?",
      "INSERT INTO counting SELECT id FROM trials WHERE cell_id = ? ORDER BY id",
      "INSERT INTO recounting VALUES (?, 0, 0, 0)",
      ("INSERT INTO cell_machines SELECT cell_id, machine, max(run) FROM standing_trials "
       "WHERE cell_id = ? AND stage = 'run' GROUP BY machine")};
  for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
    query_finish(db, query(db, statements[i], "i", cell));
}

static gint64 next_stale(Db *db) {
  return query_finish(db, query(db, "SELECT min(cell_id) FROM stale_cells", ""));
}

void retractions_finish(Db *db) {
  while (next_stale(db)) {
    db_begin(db);
    const gint64 deadline = g_get_monotonic_time() + LONGEST_LOCK;
    gint64 cell = 0;
    while ((cell = next_stale(db)) && g_get_monotonic_time() < deadline)
      count_again(db, cell);
    if (db_commit(db, NULL) && cell)
      g_usleep(PAUSE);
  }
}

static gint64 count_standing(Db *db, const char *machine) {
  return query_finish(
      db, query(db, "SELECT count(*) FROM standing_trials WHERE machine = ?", "t", machine));
}

// Every trial is read for this, so it is done before the lock is taken. Gives the last one.
static gint64 find_cells(Db *db, const char *machine, gint64 since, json_t *cells, gint64 *latest) {
  const gint64 last = query_finish(db, query(db, "SELECT max(id) FROM trials", ""));
  Query *found = query(
      db,
      "SELECT cell_id, max(at) FROM trials NOT INDEXED WHERE machine = ? AND at >= ? GROUP BY 1",
      "ti", machine, since);
  while (query_next(db, found)) {
    json_array_append_new(cells, json_integer(query_integer(found, 0)));
    *latest = MAX(*latest, query_integer(found, 1));
  }
  return last;
}

static void mark_stale(Db *db, json_t *cells, gint64 last_trial) {
  query_finish(db, query(db,
                         "INSERT OR IGNORE INTO stale_cells SELECT value FROM json_each(?) "
                         "UNION SELECT cell_id FROM trials WHERE id > ?",
                         "ji", cells, last_trial));
  db_commit(db, NULL);
  retractions_finish(db);
}

gint64 retractions_add(Db *db, const char *machine, gint64 since) {
  const gint64 before = count_standing(db, machine);
  g_autoptr(json_t) cells = json_array();
  gint64 latest = 0;
  const gint64 last_trial = find_cells(db, machine, since, cells, &latest);
  db_begin(db);
  // Its clock may have run ahead of ours.
  query_finish(db, query(db, "INSERT INTO retractions (machine, since, until) VALUES (?,?,?)",
                         "tii", machine, since, MAX(latest, g_get_real_time())));
  mark_stale(db, cells, last_trial);
  return before - count_standing(db, machine);
}

gint64 retractions_undo(Db *db, const char *machine) {
  const gint64 before = count_standing(db, machine);
  g_autoptr(json_t) cells = json_array();
  const gint64 last_trial = find_cells(db, machine, 0, cells, &(gint64){0});
  db_begin(db);
  query_finish(db, query(db, "UPDATE retractions SET undone = 1 WHERE machine = ?", "t", machine));
  mark_stale(db, cells, last_trial);
  return count_standing(db, machine) - before;
}
