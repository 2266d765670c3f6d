#include "db/questions.h"

#include "db/query.h"

void questions_save(Db *db, const char *probe, const char *path, const char *options,
                    const char *axis, gint64 run) {
  query_finish(db, query(db, "REPLACE INTO questions VALUES (?,?,?,?,?)", "tttti", probe, path,
                         options, axis ? axis : "", run));
}

LastQuestion *questions_last(Db *db, const char *probe, const char *path) {
  Query *found = query(db,
                       "SELECT options, axis FROM questions WHERE probe = ? "
                       "ORDER BY path = ? DESC, run DESC LIMIT 1",
                       "tt", probe, path);
  const gboolean asked = query_next(db, found);
  LastQuestion *question = g_new0(LastQuestion, 1);
  question->options = g_strdup(asked ? query_text(found, 0) : "");
  question->axis = g_strdup(asked ? query_text(found, 1) : "");
  if (asked)
    query_finish(db, found);
  return question;
}

void last_question_free(LastQuestion *question) {
  if (!question)
    return;
  FREE_ALL(question->options, question->axis, question);
}
