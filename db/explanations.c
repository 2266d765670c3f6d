#include "db/explanations.h"

#include "db/query.h"

#define LAST_RETRACTION "(SELECT ifnull(max(id), 0) FROM retractions)"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const Explanation *explanation) {
  g_autoptr(json_t) body = explanation_to_json(explanation);
  query_finish(db, query(db, "REPLACE INTO explanations VALUES (?,?,?," LAST_RETRACTION ",?,?)",
                         "tttij", probe, content, question, g_get_real_time(), body));
}

GPtrArray *explanations_find(Db *db, const char *probe, const char *content, const char *question) {
  GPtrArray *all = LIST_OF(explanation_free);
  Query *found =
      query(db,
            "SELECT body FROM explanations WHERE probe = ? AND content = ? "
            "AND ? IN ('', question) AND retraction = " LAST_RETRACTION " ORDER BY at DESC",
            "ttt", probe, content, question ? question : "");
  while (query_next(db, found)) {
    g_autoptr(json_t) body = query_json(found, 0);
    if (body)
      g_ptr_array_add(all, explanation_from_json(body));
  }
  return all;
}
