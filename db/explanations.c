#include "db/explanations.h"

#include "db/query.h"

#define LAST_RETRACTION "(SELECT ifnull(max(id), 0) FROM retractions)"
#define SAVE(table) "REPLACE INTO " table " VALUES (?,?,?," LAST_RETRACTION ",?,?)"
#define FIND(table)                                                                                \
  "SELECT body FROM " table " WHERE probe = ? AND content = ? AND ? IN ('', question) "            \
  "AND retraction = " LAST_RETRACTION " ORDER BY at DESC"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const Explanation *explanation) {
  g_autoptr(json_t) body = explanation_to_json(explanation);
  query_finish(db, query(db, SAVE("explanations"), "tttij", probe, content, question,
                         g_get_real_time(), body));
}

GPtrArray *explanations_find(Db *db, const char *probe, const char *content, const char *question) {
  GPtrArray *all = LIST_OF(explanation_free);
  Query *found = query(db, FIND("explanations"), "ttt", probe, content, question ? question : "");
  while (query_next(db, found)) {
    g_autoptr(json_t) body = query_json(found, 0);
    if (body)
      g_ptr_array_add(all, explanation_from_json(body));
  }
  return all;
}

void isolations_save(Db *db, const char *probe, const char *content, const char *question,
                     const Isolation *isolation) {
  g_autoptr(json_t) body = isolation_to_json(isolation);
  query_finish(db, query(db, SAVE("isolations"), "tttij", probe, content, question,
                         g_get_real_time(), body));
}

Isolation *isolations_find(Db *db, const char *probe, const char *content, const char *question) {
  Isolation *newest = NULL;
  Query *found =
      query(db, FIND("isolations") " LIMIT 1", "ttt", probe, content, question ? question : "");
  while (query_next(db, found)) {
    g_autoptr(json_t) body = query_json(found, 0);
    isolation_free(newest);
    newest = isolation_from_json(body);
  }
  return newest;
}
