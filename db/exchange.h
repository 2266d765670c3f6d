// What goes to other homes, and what has come from them.
#pragma once

#include "db/db.h"
#include "model/cell.h"
#include "model/trial.h"

// A place in a home's history: its last trial and its latest run.
typedef struct {
  gint64 trial, run;
} HistoryMark;

HistoryMark exchange_now(Db *db);
HistoryMark exchange_last_export(Db *db);
void exchange_note_export(Db *db, HistoryMark mark);

// A cell, with the last runs that saw it, chose it with no --at, and left it waiting.
typedef struct {
  Cell *cell;
  gint64 seen, usual, waiting;
  CellOrigin origin;
  gint64 first_new_run; // only when exporting
} ExchangedCell;

// The ExchangedCells that were seen or tried since `after`, by row. Experiments are left out.
GPtrArray *exchange_cells_since(Db *db, HistoryMark after);

// Calls `take` for each of the cell's standing trials between the marks, oldest first.
void exchange_each_trial(Db *db, const ExchangedCell *cell, HistoryMark after, HistoryMark until,
                         void (*take)(Trial *trial, gint64 run, gpointer data), gpointer data);

// Each of these keeps the later of two times, so the order of imports does not matter. An imported
// row has no path, and so can never be run. The first two set the id.
void exchange_save_row(Db *db, Row *row, gint64 seen, const char *machine);
void exchange_save_cell(Db *db, const ExchangedCell *exchanged);
void exchange_note_reporter(Db *db, const char *machine, gint64 at);

// [{"machine", "at"}], with times in microseconds. The caller frees it.
json_t *exchange_reporters(Db *db);

// [{"probe", "content", "machines"}] for each imported probe that some machine still runs; or only
// those called `probe`, unless that is NULL. The caller frees it.
json_t *exchange_probes(Db *db, const char *probe);
