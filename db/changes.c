#include "db/changes.h"

#include "db/query.h"

#define COLUMNS                                                                                    \
  "run, at, probe, variant, axis, list, gpu, arch, content, kind, after, upto, summary, held, "    \
  "weight, driver, withdraws, error"

void changes_add(Db *db, const Change *change) {
  query_finish(
      db,
      query(db, "INSERT INTO changes (" COLUMNS ") VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            "iitttttttttttttttt", change->run, change->at, change->probe, change->variant,
            change->axis, change->list, change->gpu, change->arch, change->content,
            change_kind_names[change->kind], change->after, change->by, change->summary,
            change->conditions, weight_names[change->weight], change->driver, change->withdraws,
            change->error ? change->error : ""));
}

static GPtrArray *read_changes(Db *db, Query *found) {
  GPtrArray *changes = LIST_OF(change_free);
  while (query_next(db, found)) {
    g_ptr_array_add(
        changes, STRUCT_NEW(Change, .run = query_integer(found, 0), .at = query_integer(found, 1),
                            .probe = query_copy(found, 2), .variant = query_copy(found, 3),
                            .axis = query_copy(found, 4), .list = query_copy(found, 5),
                            .gpu = query_copy(found, 6), .arch = query_copy(found, 7),
                            .content = query_copy(found, 8),
                            .kind = (ChangeKind)query_word(found, 9, change_kind_names),
                            .after = query_copy(found, 10), .by = query_copy(found, 11),
                            .summary = query_copy(found, 12), .conditions = query_copy(found, 13),
                            .weight = (Weight)query_word(found, 14, weight_names),
                            .driver = query_copy(found, 15), .withdraws = query_copy(found, 16),
                            .error = query_copy(found, 17), .id = query_integer(found, 18)));
  }
  return changes;
}

#define ABOUT_RUNNING "kind IN ('runs', 'blocked')"

Change *changes_last_about_running(Db *db, const char *probe, const char *variant) {
  g_autoptr(GPtrArray) last =
      read_changes(db, query(db,
                             "SELECT " COLUMNS ", id FROM changes WHERE probe = ? AND variant = ? "
                             "AND " ABOUT_RUNNING " ORDER BY id DESC LIMIT 1",
                             "tt", probe, variant));
  return last->len ? g_ptr_array_steal_index(last, 0) : NULL;
}

gboolean changes_any_blocked(Db *db) {
  return query_finish(db, query(db,
                                "SELECT 1 FROM changes WHERE kind = 'blocked' AND id IN (SELECT "
                                "max(id) FROM changes WHERE " ABOUT_RUNNING
                                " GROUP BY probe, variant) LIMIT 1",
                                "")) != 0;
}

GPtrArray *changes_like(Db *db, const Change *like) {
  return read_changes(
      db, query(db,
                "SELECT " COLUMNS ", id FROM changes WHERE probe = ? AND variant = ? AND axis = ? "
                "AND (gpu = '' OR ?4 = '' OR gpu = ?4) AND arch = ?5 AND NOT " ABOUT_RUNNING
                " ORDER BY id DESC",
                "ttttt", like->probe, like->variant, like->axis, like->gpu, like->arch));
}

#define NEWS(condition)                                                                            \
  "SELECT " COLUMNS ", id FROM changes WHERE weight != 'silent' AND " condition                    \
  " ORDER BY at DESC, id DESC"

GPtrArray *changes_news(Db *db, const char *probe, gint64 since) {
  return read_changes(db, probe ? query(db, NEWS("probe = ? AND +at >= ?"), "ti", probe, since)
                                : query(db, NEWS("at >= ?"), "i", since));
}
