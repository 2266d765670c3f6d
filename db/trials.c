#include "db/trials.h"

#include "base/list.h"
#include "base/text.h"
#include "db/query.h"

#define CELL_COLUMNS "id, row_id, versions, builds, arch, host_compiler, gpu, inputs, seen, waiting"
enum { COLUMN_SEEN = 8, COLUMN_WAITING };

void cells_save(Db *db, Cell *cell, gint64 run) {
  cell->id = query_finish(
      db, query(db,
                "INSERT INTO cells (row_id, versions, builds, arch, host_compiler, gpu, inputs, "
                "seen) VALUES (?,?,?,?,?,?,?,?) "
                "ON CONFLICT DO UPDATE SET seen = max(seen, excluded.seen) RETURNING id",
                "ijjtttti", cell->row, cell->versions, cell->builds, cell->arch,
                cell->host_compiler, cell->gpu, cell->inputs, run));
}

void cells_mark_waiting(Db *db, const Cell *cell, gint64 run) {
  query_finish(db, query(db, "UPDATE cells SET waiting = ? WHERE id = ?", "ii", run, cell->id));
}

static Cell *read_cell(Query *found) {
  Cell *cell = g_new0(Cell, 1);
  *cell = (Cell){.id = query_integer(found, 0),
                 .row = query_integer(found, 1),
                 .versions = query_json(found, 2),
                 .builds = query_json(found, 3),
                 .arch = query_copy(found, 4),
                 .host_compiler = query_copy(found, 5),
                 .gpu = query_copy(found, 6),
                 .inputs = query_copy(found, 7)};
  return cell;
}

Cell *cells_load(Db *db, gint64 id) {
  Query *found = query(db, "SELECT " CELL_COLUMNS " FROM cells WHERE id = ?", "i", id);
  if (!query_next(db, found))
    return NULL;
  Cell *cell = read_cell(found);
  query_finish(db, found);
  return cell;
}

gboolean trials_add(Db *db, const Cell *cell, const Trial *trial, gint64 run) {
  return query_finish(
             db,
             query(db,
                   "INSERT INTO trials (cell_id, uid, run, at, machine, outcome, stage, kind, "
                   "symptom, alone, signature, reason, metrics, command, loaded, log) "
                   "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO NOTHING RETURNING id",
                   "itiittttbbttjtjt", cell->id, trial->uid, run, trial->at, trial->machine,
                   outcome_names[trial->outcome], stage_names[trial->stage],
                   kind_names[trial->kind], trial->symptom, trial->alone, trial->signature,
                   trial->reason, trial->metrics, trial->command, trial->loaded, trial->log)) != 0;
}

gint64 trials_count(Db *db, const Cell *cell) {
  return query_finish(
      db, query(db, "SELECT count(*) FROM standing_trials WHERE cell_id = ? AND outcome != 'error'",
                "i", cell->id));
}

static void read_tallies(Db *db, Record *record) {
  // With one max() in the query, `reason` comes from the row that has that maximum.
  Query *found = query(db,
                       "SELECT outcome, stage, kind, symptom, signature, reason, count(*), "
                       "sum(alone), max(run) FROM standing_trials WHERE cell_id = ? "
                       "GROUP BY outcome, stage, kind, symptom, signature",
                       "i", record->cell->id);
  while (query_next(db, found))
    record_add(record, &(Tally){.outcome = (Outcome)query_word(found, 0, outcome_names),
                                .stage = (Stage)query_word(found, 1, stage_names),
                                .kind = (Kind)query_word(found, 2, kind_names),
                                .symptom = query_integer(found, 3) != 0,
                                .signature = (char *)query_text(found, 4),
                                .reason = (char *)query_text(found, 5),
                                .count = (int)query_integer(found, 6),
                                .alone = (int)query_integer(found, 7),
                                .run = query_integer(found, 8)});
}

// A limit's failure gives its name as the first word of the reason.
static char *exceeded_limit(const GPtrArray *records) {
  const Tally *latest = NULL;
  FOR_EACH (Record, record, records)
    FOR_EACH (Tally, tally, record->tallies)
      if (tally->kind == KIND_LIMIT && (!latest || tally->run > latest->run))
        latest = tally;
  return latest ? text_capture("^([a-z-]+) is ", latest->reason, 1) : NULL;
}

static void read_measures(Db *db, Record *record, const char *limit) {
  Query *found = query(db,
                       "SELECT count(value), total(value), total(value * value) FROM (SELECT "
                       "json_extract(metrics, '$.\"' || ? || '\"') AS value FROM standing_trials "
                       "WHERE cell_id = ? AND outcome IN ('pass', 'fail'))",
                       "ti", limit, record->cell->id);
  record->limit = g_strdup(limit);
  while (query_next(db, found))
    record->measured =
        (Spread){(int)query_integer(found, 0), query_real(found, 1), query_real(found, 2)};
}

GPtrArray *trials_records(Db *db, gint64 row) {
  GPtrArray *records = LIST_OF(record_free);
  Query *found = query(db, "SELECT " CELL_COLUMNS " FROM cells WHERE row_id = ?", "i", row);
  while (query_next(db, found)) {
    Record *record = record_new(read_cell(found), query_integer(found, COLUMN_SEEN));
    read_tallies(db, record);
    const gint64 waiting = query_integer(found, COLUMN_WAITING);
    if (waiting)
      record_add(record, &(Tally){.outcome = OUTCOME_WAITING, .stage = STAGE_RUN, .run = waiting});
    g_ptr_array_add(records, record);
  }
  g_autofree char *limit = exceeded_limit(records);
  for (guint i = 0; limit && i < records->len; i++)
    read_measures(db, records->pdata[i], limit);
  return records;
}

GPtrArray *trials_latest(Db *db, const Cell *cell) {
  GPtrArray *trials = LIST_OF(trial_free);
  Query *found =
      query(db,
            "SELECT uid, at, machine, outcome, stage, kind, symptom, alone, signature, "
            "reason, metrics, command, loaded, log, max(id) AS last FROM standing_trials "
            "WHERE cell_id = ? GROUP BY outcome ORDER BY last DESC",
            "i", cell->id);
  while (query_next(db, found)) {
    Trial *trial = g_new0(Trial, 1);
    *trial = (Trial){.uid = query_copy(found, 0),
                     .at = query_integer(found, 1),
                     .machine = query_copy(found, 2),
                     .outcome = (Outcome)query_word(found, 3, outcome_names),
                     .stage = (Stage)query_word(found, 4, stage_names),
                     .kind = (Kind)query_word(found, 5, kind_names),
                     .symptom = query_integer(found, 6) != 0,
                     .alone = query_integer(found, 7) != 0,
                     .signature = query_copy(found, 8),
                     .reason = query_copy(found, 9),
                     .metrics = query_json(found, 10),
                     .command = query_copy(found, 11),
                     .loaded = query_json(found, 12),
                     .log = query_copy(found, 13)};
    g_ptr_array_add(trials, trial);
  }
  return trials;
}

static gint64 count_standing(Db *db, const char *machine) {
  return query_finish(
      db, query(db, "SELECT count(*) FROM standing_trials WHERE machine = ?", "t", machine));
}

gint64 trials_retract(Db *db, const char *machine, gint64 since) {
  const gint64 before = count_standing(db, machine);
  // Its clock may have run ahead of ours.
  query_finish(db, query(db,
                         "INSERT INTO retractions (machine, since, until) "
                         "SELECT ?1, ?2, max(?3, max(at)) FROM trials WHERE machine = ?1",
                         "tii", machine, since, g_get_real_time()));
  return before - count_standing(db, machine);
}

gint64 trials_restore(Db *db, const char *machine) {
  const gint64 before = count_standing(db, machine);
  query_finish(db, query(db, "UPDATE retractions SET undone = 1 WHERE machine = ?", "t", machine));
  return count_standing(db, machine) - before;
}

GPtrArray *trials_machines(Db *db) {
  GPtrArray *machines = list_new();
  Query *found = query(db, "SELECT DISTINCT machine FROM trials ORDER BY machine", "");
  while (query_next(db, found))
    list_add(machines, query_text(found, 0));
  return machines;
}
