#include "db/explanations.h"

#include "db/query.h"

#define LAST_RETRACTION "(SELECT ifnull(max(id), 0) FROM retractions)"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const json_t *body) {
  query_finish(db, query(db, "REPLACE INTO explanations VALUES (?,?,?," LAST_RETRACTION ",?,?)",
                         "tttij", probe, content, question, g_get_real_time(), body));
}

json_t *explanations_find(Db *db, const char *probe, const char *content, const char *question) {
  json_t *all = json_array();
  Query *found =
      query(db,
            "SELECT body FROM explanations WHERE probe = ? AND content = ? "
            "AND ? IN ('', question) AND retraction = " LAST_RETRACTION " ORDER BY at DESC",
            "ttt", probe, content, question ? question : "");
  while (query_next(db, found))
    json_array_append_new(all, query_json(found, 0));
  return all;
}
