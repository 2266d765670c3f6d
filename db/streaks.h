// Keeping the tables `streaks` and `cell_machines` in step with the trials.
#pragma once

#include "db/db.h"
#include "model/cell.h"
#include "model/trial.h"

// Counts a trial that has just been stored as `id`, and is not retracted.
void streaks_add(Db *db, const Cell *cell, const Trial *trial, gint64 run, gint64 id);

// Counts again the cells that `machine` has made trials in since that time.
void streaks_recount_machine(Db *db, const char *machine, gint64 since);
