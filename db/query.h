// The thin layer over SQLite that the rest of this directory uses.
#pragma once

#include "db/db.h"

typedef struct sqlite3_stmt Query;

// Prepares `sql`, a literal, once. `types` has a letter for each further argument:
// t text, i gint64, b gboolean, j json_t.
Query *query(Db *db, const char *sql, const char *types, ...);

// Moves to the next row. Call it until it returns FALSE.
gboolean query_next(Db *db, Query *query);

// Runs a query to its end. Gives the first column of its last row, or 0.
gint64 query_finish(Db *db, Query *query);

gint64 query_integer(Query *query, int column);
double query_real(Query *query, int column);
const char *query_text(Query *query, int column); // valid until the next row
char *query_copy(Query *query, int column);
json_t *query_json(Query *query, int column);

// The position of a stored word in the NULL-terminated `names`, or 0.
int query_word(Query *query, int column, const char *const *names);
