// Setting aside the trials of a machine, and letting them count again.
#pragma once

#include "db/db.h"

// Each gives how many trials that is. Call them outside any transaction.
gint64 retractions_add(Db *db, const char *machine, gint64 since);
gint64 retractions_undo(Db *db, const char *machine);

// Finishes what one of those left undone when it was interrupted.
void retractions_finish(Db *db);
