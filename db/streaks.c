// A new trial nearly always extends its cell's last streak or starts the next one. Only one that
// arrives out of order, as from a pack, makes the database count the cell's later trials again.
#include "db/streaks.h"

#include "db/query.h"

#define LAST_FIRST "ORDER BY first_run DESC, first_at DESC, first_id DESC LIMIT 1"
#define LAST_STREAK "(SELECT rowid FROM streaks WHERE cell_id = ?1 " LAST_FIRST ")"
#define TRIAL_TYPES "iiitttbtbbt"
#define TRIAL_VALUES(cell, trial, run)                                                             \
  (cell)->id, run, (trial)->at, outcome_names[(trial)->outcome], stage_names[(trial)->stage],      \
      kind_names[(trial)->kind], (trial)->symptom, (trial)->signature, (trial)->alone,             \
      *(trial)->log != '\0', (trial)->reason

// Trials that run side by side end in any order, so this one may lie inside the streak's last run.
static gboolean extend_last(Db *db, const Cell *cell, const Trial *trial, gint64 run) {
  Query *update = query(
      db,
      "UPDATE streaks SET count = count + 1, alone = alone + ?9, printed = printed OR ?10, "
      "runs = runs + (?2 > last_run), in_last_run = iif(?2 > last_run, 1, in_last_run + 1), "
      "reason = iif((?2, ?3, ?11) > (last_run, last_at, reason), ?11, reason), "
      "last_at = iif(?2 > last_run, ?3, max(last_at, ?3)), last_run = ?2 "
      "WHERE rowid = " LAST_STREAK " AND ?2 >= last_run AND (?2, ?3) >= (first_run, first_at) "
      "AND (outcome, stage, kind, symptom, signature) = (?4, ?5, ?6, ?7, ?8) RETURNING 1",
      TRIAL_TYPES, TRIAL_VALUES(cell, trial, run));
  return query_finish(db, update) != 0;
}

static gboolean start_next(Db *db, const Cell *cell, const Trial *trial, gint64 run, gint64 id) {
  Query *insert =
      query(db,
            "INSERT INTO streaks SELECT ?1, ?2, ?3, ?12, ?2, ?3, ?4, ?5, ?6, ?7, ?8, 1, ?9, 1, 1, "
            "?10, ?11 WHERE NOT EXISTS (SELECT 1 FROM streaks WHERE rowid = " LAST_STREAK
            " AND (last_run, last_at) > (?2, ?3)) RETURNING 1",
            TRIAL_TYPES "i", TRIAL_VALUES(cell, trial, run), id);
  return query_finish(db, insert) != 0;
}

// Starts at the streak that the trial lies in or comes after.
static void recount_from(Db *db, const Cell *cell, const Trial *trial, gint64 run) {
  query_finish(
      db, query(db,
                "INSERT INTO recounting SELECT ?1, * FROM ("
                "SELECT first_run, first_at, first_id FROM streaks WHERE cell_id = ?1 "
                "AND (first_run, first_at) <= (?2, ?3) UNION ALL SELECT 0, 0, 0 " LAST_FIRST ")",
                "iii", cell->id, run, trial->at));
}

void streaks_add(Db *db, const Cell *cell, const Trial *trial, gint64 run, gint64 id) {
  if (!extend_last(db, cell, trial, run) && !start_next(db, cell, trial, run, id))
    recount_from(db, cell, trial, run);
  if (trial->stage == STAGE_RUN)
    query_finish(db, query(db,
                           "INSERT INTO cell_machines VALUES (?,?,?) ON CONFLICT DO UPDATE "
                           "SET run = excluded.run WHERE excluded.run > run",
                           "iti", cell->id, trial->machine, run));
}
