// Stored rows.
#pragma once

#include "db/db.h"
#include "model/cell.h"

// Stores the row if it is new, notes that sweep `run` saw it, and sets row->id.
void rows_save(Db *db, Row *row, gint64 run);

// Every stored Row of a probe, the most recently swept first.
GPtrArray *rows_of_probe(Db *db, const char *probe);

// The row with this id, or NULL. The caller frees it.
Row *rows_load(Db *db, gint64 id);

// The paths at which probes were swept. Of several with one name, the latest comes first.
GPtrArray *rows_paths(Db *db);

// The options and the source of every row, each as one text.
GPtrArray *rows_own_texts(Db *db);
