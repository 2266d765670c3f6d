// Stored cells and their trials. Trials are only ever appended.
#pragma once

#include "db/db.h"
#include "search/cell_counts.h"

// Stores the cell if it is new, notes that sweep `run` saw it, and sets cell->id.
void cells_save(Db *db, Cell *cell, gint64 run);
// The id of the stored cell that is equal to it, or 0.
gint64 cells_find(Db *db, const Cell *cell);
// Notes that sweep `run` chose the cell's versions by itself, with no --at.
void cells_mark_usual(Db *db, const Cell *cell, gint64 run);
// Whether that was so in `run` or later.
gboolean cells_is_usual(Db *db, const Cell *cell, gint64 run);
void cells_mark_waiting(Db *db, const Cell *cell, gint64 run);
Cell *cells_load(Db *db, gint64 id);

// FALSE when the cell already has this trial.
gboolean trials_add(Db *db, const Cell *cell, const Trial *trial, gint64 run);

// How many of a cell's trials count, leaving out errors.
gint64 trials_count(Db *db, const Cell *cell);

// A CellCounts for each of a row's cells. Retracted trials are left out.
GPtrArray *trials_records(Db *db, gint64 row);

// The same, for a reader of many rows. Their cells share each set of versions or builds, through
// the object `pool`, and so must not be changed.
GPtrArray *trials_records_pooled(Db *db, gint64 row, json_t *pool);

// Answers a verdict's further questions from `db`.
TrialLookup trials_lookup(Db *db);

// The names of the machines that have made trials.
GPtrArray *trials_machines(Db *db);
