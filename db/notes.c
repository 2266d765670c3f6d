#include "db/notes.h"

#include "db/query.h"

void notes_save_ack(Db *db, const char *probe, const json_t *ack) {
  query_finish(
      db,
      query(db, "INSERT INTO acks (probe, at, owner, note, ticket, failures) VALUES (?,?,?,?,?,?)",
            "titttj", probe, json_get_integer(ack, "at"), json_get_text(ack, "owner"),
            json_get_text(ack, "note"), json_get_text(ack, "ticket"),
            json_object_get(ack, "failures")));
}

json_t *notes_ack(Db *db, const char *probe) {
  json_t *ack = NULL;
  Query *found = query(
      db,
      "SELECT at, owner, note, ticket, failures FROM acks WHERE probe = ? ORDER BY id DESC LIMIT 1",
      "t", probe);
  while (query_next(db, found))
    ack = json_pack("{sI ss ss ss so}", "at", (json_int_t)query_integer(found, 0), "owner",
                    query_text(found, 1), "note", query_text(found, 2), "ticket",
                    query_text(found, 3), "failures", query_json(found, 4));
  return ack;
}

void notes_save_report(Db *db, const char *probe, const char *content, const char *markdown) {
  query_finish(db, query(db, "INSERT OR REPLACE INTO bug_reports VALUES (?,?,?)", "ttt", probe,
                         content, markdown));
}

char *notes_report(Db *db, const char *probe, const char *content) {
  char *markdown = NULL;
  Query *found = query(db, "SELECT markdown FROM bug_reports WHERE probe = ? AND content = ?", "tt",
                       probe, content);
  while (query_next(db, found))
    markdown = query_copy(found, 0);
  return markdown;
}
