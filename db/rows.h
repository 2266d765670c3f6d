// Stored rows.
#pragma once

#include "db/db.h"
#include "model/cell.h"

// Stores the row if it is new, notes that sweep `run` saw it, and sets row->id.
void rows_save(Db *db, Row *row, gint64 run);

// Every stored Row of a probe, the most recently swept first.
GPtrArray *rows_of_probe(Db *db, const char *probe);

// The path at which each stored probe was last swept.
GPtrArray *rows_paths(Db *db);
