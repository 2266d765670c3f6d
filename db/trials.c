#include "db/trials.h"

#include "db/query.h"
#include "db/streaks.h"
#include "model/slowdown.h"

#define CELL_COLUMNS                                                                               \
  "id, row_id, versions, builds, arch, host_compiler, gpu, inputs, seen, waiting, usual, imported"
enum { COLUMN_SEEN = 8, COLUMN_WAITING, COLUMN_USUAL, COLUMN_IMPORTED, COLUMN_TALLY };

void cells_save(Db *db, Cell *cell, gint64 run) {
  cell->id = query_finish(
      db, query(db,
                "INSERT INTO cells (row_id, versions, builds, arch, host_compiler, gpu, inputs, "
                "seen) VALUES (?,?,?,?,?,?,?,?) "
                "ON CONFLICT DO UPDATE SET seen = max(seen, excluded.seen) RETURNING id",
                "ijjtttti", cell->row, cell->versions, cell->builds, cell->arch,
                cell->host_compiler, cell->gpu, cell->inputs, run));
}

gint64 cells_find(Db *db, const Cell *cell) {
  return query_finish(db, query(db,
                                "SELECT id FROM cells WHERE (row_id, versions, builds, arch, "
                                "host_compiler, gpu, inputs) = (?,?,?,?,?,?,?)",
                                "ijjtttt", cell->row, cell->versions, cell->builds, cell->arch,
                                cell->host_compiler, cell->gpu, cell->inputs));
}

void cells_mark_usual(Db *db, const Cell *cell, gint64 run) {
  query_finish(db, query(db, "UPDATE cells SET usual = ?1 WHERE id = ?2 AND usual < ?1", "ii", run,
                         cell->id));
}

gboolean cells_is_usual(Db *db, const Cell *cell, gint64 run) {
  return query_finish(db, query(db, "SELECT usual FROM cells WHERE id = ?", "i", cell->id)) >= run;
}

void cells_mark_waiting(Db *db, const Cell *cell, gint64 run) {
  query_finish(db, query(db, "UPDATE cells SET waiting = ? WHERE id = ?", "ii", run, cell->id));
}

// `pool` may be NULL.
static json_t *read_shared(Query *found, int column, json_t *pool) {
  json_t *known = json_object_get(pool, query_text(found, column));
  if (known)
    return json_incref(known);
  json_t *fresh = query_json(found, column);
  json_object_set_nocheck(pool, query_text(found, column), fresh);
  return fresh;
}

static Cell *read_cell(Query *found, json_t *pool) {
  return STRUCT_NEW(Cell, .id = query_integer(found, 0), .row = query_integer(found, 1),
                    .versions = read_shared(found, 2, pool), .builds = read_shared(found, 3, pool),
                    .arch = query_copy(found, 4), .host_compiler = query_copy(found, 5),
                    .gpu = query_copy(found, 6), .inputs = query_copy(found, 7));
}

Cell *cells_load(Db *db, gint64 id) {
  Query *found = query(db, "SELECT " CELL_COLUMNS " FROM cells WHERE id = ?", "i", id);
  if (!query_next(db, found))
    return NULL;
  Cell *cell = read_cell(found, NULL);
  query_finish(db, found);
  return cell;
}

// The earlier trial that holds this one's command, files and log, or 0.
static gint64 said_before(Db *db, const Cell *cell, const Trial *trial) {
  return query_finish(
      db, query(db,
                "SELECT said.id FROM tallies JOIN trials ON trials.id = last JOIN trials AS said "
                "ON said.id = ifnull(trials.same_as, last) WHERE tallies.cell_id = ? "
                "AND said.command = ? AND said.loaded = ? AND said.log = ? LIMIT 1",
                "itjt", cell->id, trial->command, trial->loaded, trial->log));
}

gboolean trials_add(Db *db, const Cell *cell, const Trial *trial, gint64 run) {
  const gint64 same_as = said_before(db, cell, trial);
  const gint64 id = query_finish(
      db, query(db,
                "INSERT INTO trials (same_as, cell_id, uid, run, at, machine, outcome, "
                "stage, kind, symptom, alone, signature, reason, metrics, command, loaded, "
                "log) VALUES (nullif(?1, 0),?,?,?,?,?,?,?,?,?,?,?,?,?, iif(?1, '', ?), "
                "iif(?1, '', ?), iif(?1, '', ?)) ON CONFLICT DO NOTHING RETURNING id",
                "iitiittttbbttjtjt", same_as, cell->id, trial->uid, run, trial->at, trial->machine,
                outcome_names[trial->outcome], stage_names[trial->stage], kind_names[trial->kind],
                trial->symptom, trial->alone, trial->signature, trial->reason, trial->metrics,
                trial->command, trial->loaded, trial->log));
  // A pack may bring trials that a retraction already covers.
  if (id && query_finish(db, query(db, "SELECT 1 FROM standing_trials WHERE id = ?", "i", id)))
    streaks_add(db, cell, trial, run, id);
  return id != 0;
}

gint64 trials_count(Db *db, const Cell *cell) {
  return query_finish(
      db, query(db, "SELECT sum(count) FROM tallies WHERE cell_id = ? AND outcome != 'error'", "i",
                cell->id));
}

static void read_tally(Query *found, CellCounts *counted) {
  const int at = COLUMN_TALLY;
  Tally tally = {.outcome = (Outcome)query_word(found, at, outcome_names),
                 .stage = (Stage)query_word(found, at + 1, stage_names),
                 .kind = (Kind)query_word(found, at + 2, kind_names),
                 .symptom = query_integer(found, at + 3) != 0,
                 .signature = (char *)query_text(found, at + 4),
                 .reason = (char *)query_text(found, at + 5),
                 .count = (int)query_integer(found, at + 6),
                 .alone = (int)query_integer(found, at + 7),
                 .runs = (int)query_integer(found, at + 8),
                 .in_last_run = (int)query_integer(found, at + 9),
                 .printed = query_integer(found, at + 10) != 0,
                 .first = {query_integer(found, at + 11), query_integer(found, at + 12)},
                 .last = {query_integer(found, at + 13), query_integer(found, at + 14)}};
  if (tally.kind == KIND_NO_GPU) {
    tally.outcome = OUTCOME_WAITING;
    tally.reason = NULL;
  }
  cell_counts_add(counted, &tally);
}

// The compile that left a cell waiting is no trial, but it shows that the probe compiled in that
// run.
static void add_waiting(CellCounts *counted, gint64 run) {
  const Moment when = {run, G_MAXINT64};
  cell_counts_add(counted, &(Tally){.outcome = OUTCOME_WAITING,
                                    .stage = STAGE_RUN,
                                    .count = 1,
                                    .runs = 1,
                                    .first = when,
                                    .last = when});
}

static gboolean has_several_drivers(const GPtrArray *counted_cells) {
  FOR_EACH (CellCounts, counted, counted_cells)
    if (strcmp(cell_version(counted->cell, AXIS_DRIVER),
               cell_version(((CellCounts *)counted_cells->pdata[0])->cell, AXIS_DRIVER)) != 0)
      return TRUE;
  return FALSE;
}

static void read_machines(Db *db, CellCounts *counted) {
  counted->machines = json_object();
  Query *found =
      query(db, "SELECT machine, run FROM cell_machines WHERE cell_id = ?", "i", counted->cell->id);
  while (query_next(db, found))
    json_object_set_new(counted->machines, query_text(found, 0),
                        json_integer(query_integer(found, 1)));
}

// A limit's failure gives its name as the first word of the reason.
static char *exceeded_limit(const GPtrArray *counted_cells) {
  const Tally *latest = NULL;
  FOR_EACH (CellCounts, counted, counted_cells)
    FOR_EACH (Tally, tally, counted->tallies)
      if (tally->kind == KIND_LIMIT && (!latest || tally_is_later(tally, latest)))
        latest = tally;
  return latest ? text_capture("^([a-z-]+) is ", latest->reason, 1) : NULL;
}

static Stats read_stats(Db *db, const Cell *cell, const char *name) {
  Query *found =
      query(db, "SELECT count, sum, squares FROM measures WHERE cell_id = ? AND name = ?", "it",
            cell->id, name);
  Stats stats = {0};
  while (query_next(db, found))
    stats = (Stats){(int)query_integer(found, 0), query_real(found, 1), query_real(found, 2)};
  return stats;
}

// `limit` may be NULL.
static void read_measures(Db *db, CellCounts *counted, const char *limit) {
  const gboolean is_timed = *cell_baseline(counted->cell).version != 0;
  counted->limit = g_strdup(is_timed ? METRIC_RATIO : limit);
  if (counted->limit)
    counted->measured = read_stats(db, counted->cell, counted->limit);
  if (is_timed)
    counted->upper = read_stats(db, counted->cell, METRIC_RATIO_HIGH);
}

GPtrArray *trials_records(Db *db, gint64 row) { return trials_records_pooled(db, row, NULL); }

GPtrArray *trials_records_pooled(Db *db, gint64 row, json_t *pool) {
  GPtrArray *counted_cells = LIST_OF(cell_counts_free);
  // The order is that of an index, and keeps each cell's tallies together.
  Query *found =
      query(db,
            "SELECT " CELL_COLUMNS ", outcome, stage, kind, symptom, signature, reason, "
            "count, alone, runs, in_last_run, printed, first_run, first_at, last_run, last_at "
            "FROM cells LEFT JOIN streaks ON cell_id = id "
            "WHERE row_id = ?1 AND (imported OR inputs = "
            "ifnull((SELECT mark FROM fresh_starts WHERE row_id = ?1), inputs)) "
            "ORDER BY versions, builds, arch, host_compiler, gpu, inputs",
            "i", row);
  for (gboolean more = query_next(db, found); more;) {
    CellCounts *counted =
        cell_counts_new(read_cell(found, pool), query_integer(found, COLUMN_SEEN));
    const gint64 waiting = query_integer(found, COLUMN_WAITING);
    counted->usual = query_integer(found, COLUMN_USUAL);
    counted->origin = (CellOrigin)query_integer(found, COLUMN_IMPORTED);
    for (; more && query_integer(found, 0) == counted->cell->id; more = query_next(db, found))
      if (*query_text(found, COLUMN_TALLY))
        read_tally(found, counted);
    if (waiting)
      add_waiting(counted, waiting);
    g_ptr_array_add(counted_cells, counted);
  }
  g_autofree char *limit = exceeded_limit(counted_cells);
  FOR_EACH (CellCounts, counted, counted_cells)
    read_measures(db, counted, limit);
  if (has_several_drivers(counted_cells))
    FOR_EACH (CellCounts, counted, counted_cells)
      read_machines(db, counted);
  return counted_cells;
}

static gboolean tried_together(gpointer db, gint64 cell, gint64 other, gint64 from, gint64 to) {
  return query_finish(db, query(db,
                                "SELECT 1 FROM standing_trials AS a JOIN standing_trials AS b "
                                "ON b.cell_id = ?2 AND b.run = a.run "
                                "WHERE a.cell_id = ?1 AND a.run BETWEEN ?3 AND ?4 LIMIT 1",
                                "iiii", cell, other, from, to)) != 0;
}

#define PASSING_LOGS                                                                               \
  "SELECT (SELECT log FROM trials WHERE id = ifnull(t.same_as, t.id)) FROM standing_trials AS t "  \
  "WHERE cell_id = ? AND outcome = 'pass' ORDER BY "

static void add_logs(gpointer db, gint64 cell, guint latest, gboolean first, GPtrArray *logs) {
  Query *found = query(db, PASSING_LOGS "run DESC, at DESC LIMIT ?", "ii", cell, (gint64)latest);
  while (query_next(db, found))
    list_add(logs, query_text(found, 0));
  found = first ? query(db, PASSING_LOGS "run, at LIMIT 1", "i", cell) : NULL;
  while (query_next(db, found))
    list_add(logs, query_text(found, 0));
}

TrialLookup trials_lookup(Db *db) {
  return (TrialLookup){.tried_together = tried_together, .add_logs = add_logs, .data = db};
}

GPtrArray *trials_machines(Db *db) {
  GPtrArray *machines = list_new();
  Query *found = query(db, "SELECT DISTINCT machine FROM trials ORDER BY machine", "");
  while (query_next(db, found))
    list_add(machines, query_text(found, 0));
  return machines;
}
