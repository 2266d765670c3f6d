#include "db/history.h"

#include "db/query.h"

Trial *history_read_trial(struct sqlite3_stmt *found) {
  return STRUCT_NEW(Trial, .uid = query_copy(found, 0), .at = query_integer(found, 1),
                    .machine = query_copy(found, 2),
                    .outcome = (Outcome)query_word(found, 3, outcome_names),
                    .stage = (Stage)query_word(found, 4, stage_names),
                    .kind = (Kind)query_word(found, 5, kind_names),
                    .symptom = query_integer(found, 6) != 0, .alone = query_integer(found, 7) != 0,
                    .signature = query_copy(found, 8), .reason = query_copy(found, 9),
                    .metrics = query_json(found, 10), .command = query_copy(found, 11),
                    .loaded = query_json(found, 12), .log = query_copy(found, 13));
}

GPtrArray *history_latest(Db *db, const Cell *cell) {
  GPtrArray *trials = LIST_OF(trial_free);
  Query *found = query(db,
                       "SELECT " HISTORY_COLUMNS " FROM trials AS t JOIN trials AS said "
                       "ON said.id = ifnull(t.same_as, t.id) WHERE t.id IN (SELECT max(last) FROM "
                       "tallies WHERE cell_id = ? GROUP BY outcome) ORDER BY t.id DESC",
                       "i", cell->id);
  while (query_next(db, found)) {
    g_ptr_array_add(trials, history_read_trial(found));
  }
  return trials;
}

void history_add_days(Db *db, const Cell *cell, gint64 since, json_t *days) {
  Query *found = query(db,
                       "SELECT date(at / 1000000, 'unixepoch', 'localtime'), outcome, count(*) "
                       "FROM standing_trials WHERE cell_id = ? AND at >= ? GROUP BY 1, 2",
                       "ii", cell->id, since);
  while (query_next(db, found)) {
    if (!json_object_get(days, query_text(found, 0)))
      json_object_set_new(days, query_text(found, 0), json_object());
    json_count(json_object_get(days, query_text(found, 0)), query_text(found, 1),
               query_integer(found, 2));
  }
}

json_t *history_means(Db *db, const Cell *cell) {
  json_t *means = json_object();
  Query *found =
      query(db, "SELECT name, sum / count FROM measures WHERE cell_id = ?", "i", cell->id);
  while (query_next(db, found))
    json_object_set_new(means, query_text(found, 0), json_real(query_real(found, 1)));
  return means;
}
