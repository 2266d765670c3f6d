#include "db/exchange.h"

#include "db/history.h"
#include "db/query.h"
#include "db/rows.h"
#include "db/trials.h"

#define STILL_RUN (30 * G_TIME_SPAN_DAY)

static HistoryMark read_mark(Db *db, Query *found) {
  HistoryMark mark = {0};
  while (query_next(db, found))
    mark = (HistoryMark){query_integer(found, 0), query_integer(found, 1)};
  return mark;
}

HistoryMark exchange_now(Db *db) {
  return read_mark(
      db, query(db, "SELECT (SELECT max(id) FROM trials), (SELECT max(seen) FROM cells)", ""));
}

HistoryMark exchange_last_export(Db *db) {
  return read_mark(db, query(db, "SELECT trial, run FROM exported", ""));
}

void exchange_note_export(Db *db, HistoryMark mark) {
  query_finish(db, query(db, "UPDATE exported SET trial = ?, run = ?", "ii", mark.trial, mark.run));
}

static void exchanged_cell_free(ExchangedCell *cell) {
  cell_free(cell->cell);
  g_free(cell);
}

GPtrArray *exchange_cells_since(Db *db, HistoryMark after) {
  GPtrArray *cells = LIST_OF(exchanged_cell_free);
  Query *found = query(
      db,
      "SELECT cells.id, cells.seen, usual, waiting, imported, ifnull(first_run, cells.seen) FROM "
      "cells "
      "JOIN probe_rows ON probe_rows.id = cells.row_id LEFT JOIN fresh_starts USING (row_id) "
      "LEFT JOIN (SELECT cell_id, min(run) AS first_run FROM trials NOT INDEXED WHERE id > ? GROUP "
      "BY 1) "
      "ON cell_id = cells.id WHERE (first_run IS NOT NULL OR cells.seen >= ?) AND NOT instr(probe, "
      "'/') "
      "AND (imported OR inputs = ifnull(mark, inputs)) ORDER BY probe, cells.row_id, cells.id",
      "ii", after.trial, after.run);
  while (query_next(db, found)) {
    Cell *cell = cells_load(db, query_integer(found, 0));
    if (cell)
      g_ptr_array_add(cells,
                      STRUCT_NEW(ExchangedCell, cell, query_integer(found, 1),
                                 query_integer(found, 2), query_integer(found, 3),
                                 (CellOrigin)query_integer(found, 4), query_integer(found, 5)));
  }
  return cells;
}

void exchange_each_trial(Db *db, const ExchangedCell *cell, HistoryMark after, HistoryMark until,
                         void (*take)(Trial *trial, gint64 run, gpointer data), gpointer data) {
  Query *found =
      query(db,
            "SELECT " HISTORY_COLUMNS ", t.run FROM standing_trials AS t JOIN trials AS said "
            "ON said.id = ifnull(t.same_as, t.id) WHERE t.cell_id = ? AND t.run >= ? "
            "AND +t.id > ? AND +t.id <= ? ORDER BY t.run, t.at",
            "iiii", cell->cell->id, cell->first_new_run, after.trial, until.trial);
  while (query_next(db, found)) {
    g_autoptr(Trial) trial = history_read_trial(found);
    take(trial, query_integer(found, HISTORY_COLUMN_COUNT), data);
  }
}

void exchange_save_row(Db *db, Row *row, gint64 seen, const char *machine) {
  rows_save(db, row, seen);
  if (!*row->options)
    query_finish(db, query(db,
                           "INSERT INTO imported_probes VALUES (?,?,?,?) ON CONFLICT DO UPDATE SET "
                           "content = excluded.content, seen = excluded.seen "
                           "WHERE (excluded.seen, excluded.content) > (seen, content)",
                           "ttti", row->probe, machine, row->content, seen));
}

void exchange_save_cell(Db *db, const ExchangedCell *exchanged) {
  Cell *cell = exchanged->cell;
  cell->id = query_finish(
      db,
      query(db,
            "INSERT INTO cells (row_id, versions, builds, arch, host_compiler, gpu, inputs, seen, "
            "usual, waiting, imported) VALUES (?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET "
            "seen = max(seen, excluded.seen), usual = max(usual, excluded.usual), "
            "waiting = max(waiting, excluded.waiting), "
            "imported = iif(imported, max(imported, excluded.imported), 0) RETURNING id",
            "ijjttttiiii", cell->row, cell->versions, cell->builds, cell->arch, cell->host_compiler,
            cell->gpu, cell->inputs, exchanged->seen, exchanged->usual, exchanged->waiting,
            (gint64)exchanged->origin));
}

void exchange_note_reporter(Db *db, const char *machine, gint64 at) {
  query_finish(
      db,
      query(
          db,
          "INSERT INTO reporters VALUES (?,?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
          "ti", machine, at));
}

json_t *exchange_reporters(Db *db) {
  json_t *all = json_array();
  Query *found = query(db, "SELECT machine, at FROM reporters ORDER BY machine", "");
  while (query_next(db, found))
    json_array_append_new(all, json_pack("{ss sI}", "machine", query_text(found, 0), "at",
                                         (json_int_t)query_integer(found, 1)));
  return all;
}

#define PROBES_WHERE(condition)                                                                    \
  "SELECT probe, content, group_concat(machine, ', ') FROM imported_probes AS own "                \
  "WHERE " condition                                                                               \
  " AND seen > (SELECT max(seen) FROM imported_probes WHERE machine = own.machine) - ?1 "          \
  "GROUP BY probe, content ORDER BY probe, max(seen) DESC"

json_t *exchange_probes(Db *db, const char *probe) {
  json_t *all = json_array();
  Query *found = probe ? query(db, PROBES_WHERE("probe = ?2"), "it", STILL_RUN, probe)
                       : query(db, PROBES_WHERE("1"), "i", STILL_RUN);
  while (query_next(db, found))
    json_array_append_new(all, json_pack("{ss ss ss}", "probe", query_text(found, 0), "content",
                                         query_text(found, 1), "machines", query_text(found, 2)));
  return all;
}
