#include "db/offers.h"

#include "db/query.h"

GPtrArray *offers_seen(Db *db, const char *list) {
  GPtrArray *versions = list_new();
  Query *found = query(db, "SELECT version FROM offers WHERE list = ?", "t", list);
  while (query_next(db, found))
    list_add(versions, query_text(found, 0));
  return versions;
}

void offers_note(Db *db, const char *list, const char *version) {
  query_finish(db, query(db, "INSERT OR IGNORE INTO offers VALUES (?,?)", "tt", list, version));
}
