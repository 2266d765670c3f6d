// From an id in an address back to what it stands for.
#pragma once

#include "db/db.h"

// The name of a row's probe, or NULL. The caller frees it.
char *lookup_probe(Db *db, gint64 row);

// A row's main file as it was swept, or NULL. Rows are loaded without it. The caller frees it.
char *lookup_source(Db *db, gint64 row);
