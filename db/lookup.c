#include "db/lookup.h"

#include "db/query.h"

static char *text_of_row(Db *db, const char *statement, gint64 row) {
  char *text = NULL;
  Query *found = query(db, statement, "i", row);
  while (query_next(db, found))
    text = query_copy(found, 0);
  return text;
}

char *lookup_probe(Db *db, gint64 row) {
  return text_of_row(db, "SELECT probe FROM probe_rows WHERE id = ?", row);
}

char *lookup_source(Db *db, gint64 row) {
  return text_of_row(db, "SELECT source FROM probe_rows WHERE id = ?", row);
}
