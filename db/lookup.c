#include "db/lookup.h"

#include "db/query.h"

char *lookup_probe(Db *db, gint64 row) {
  char *name = NULL;
  Query *found = query(db, "SELECT probe FROM probe_rows WHERE id = ?", "i", row);
  while (query_next(db, found))
    name = query_copy(found, 0);
  return name;
}
