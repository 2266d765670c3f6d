// Keeping the tables `streaks` and `cell_machines` in step with the trials.
#pragma once

#include "db/db.h"
#include "model/cell.h"
#include "model/trial.h"

// Counts a trial that has just been stored as `id`, and is not retracted.
void streaks_add(Db *db, const Cell *cell, const Trial *trial, gint64 run, gint64 id);
