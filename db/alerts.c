#include "db/alerts.h"

#include "db/query.h"

void alerts_add(Db *db, const char *hook, const json_t *body) {
  query_finish(db, query(db, "INSERT INTO alerts (hook, body) VALUES (?,?)", "tj", hook, body));
}

json_t *alerts_next(Db *db, const char *hook, gint64 *id) {
  Query *found =
      query(db, "SELECT id, body FROM alerts WHERE NOT delivered AND hook = ? ORDER BY id LIMIT 1",
            "t", hook);
  if (!query_next(db, found))
    return NULL;
  *id = query_integer(found, 0);
  json_t *body = query_json(found, 1);
  query_finish(db, found);
  return body;
}

void alerts_mark_delivered(Db *db, gint64 id) {
  query_finish(db, query(db, "UPDATE alerts SET delivered = 1 WHERE id = ?", "i", id));
}

gint64 alerts_undelivered(Db *db) {
  return query_finish(db, query(db, "SELECT count(*) FROM alerts WHERE NOT delivered", ""));
}
