#include "db/rows.h"

#include "db/query.h"

void rows_save(Db *db, Row *row, gint64 run) {
  row->id = query_finish(
      db, query(db,
                "INSERT INTO probe_rows (probe, variant, content, options, title, link, path, "
                "source, toolkits, axes, has_symptom, seen, tags, workaround) "
                "VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET "
                "path = iif(excluded.path = '', path, excluded.path), "
                "toolkits = iif(excluded.path = '', toolkits, excluded.toolkits), "
                "seen = max(seen, excluded.seen) "
                "RETURNING id",
                "ttttttttttbitt", row->probe, row->variant, row->content, row->options, row->title,
                row->link, row->path, row->source, row->toolkits, row->axes, row->has_symptom, run,
                row->tags, row->workaround));
}

#define ROW_COLUMNS                                                                                \
  "id, variant, content, options, title, link, path, toolkits, axes, has_symptom, probe, tags, "   \
  "workaround"

static GPtrArray *read_rows(Db *db, Query *found) {
  GPtrArray *rows = LIST_OF(row_free);
  while (query_next(db, found)) {
    g_ptr_array_add(
        rows, STRUCT_NEW(Row, .id = query_integer(found, 0), .variant = query_copy(found, 1),
                         .content = query_copy(found, 2), .options = query_copy(found, 3),
                         .title = query_copy(found, 4), .link = query_copy(found, 5),
                         .path = query_copy(found, 6), .toolkits = query_copy(found, 7),
                         .axes = query_copy(found, 8), .has_symptom = query_integer(found, 9) != 0,
                         .probe = query_copy(found, 10), .tags = query_copy(found, 11),
                         .workaround = query_copy(found, 12)));
  }
  return rows;
}

GPtrArray *rows_of_probe(Db *db, const char *probe) {
  return read_rows(
      db, query(db, "SELECT " ROW_COLUMNS " FROM probe_rows WHERE probe = ? ORDER BY seen DESC, id",
                "t", probe));
}

Row *rows_load(Db *db, gint64 id) {
  g_autoptr(GPtrArray) rows =
      read_rows(db, query(db, "SELECT " ROW_COLUMNS " FROM probe_rows WHERE id = ?", "i", id));
  return rows->len ? g_ptr_array_steal_index(rows, 0) : NULL;
}

GPtrArray *rows_paths(Db *db) {
  GPtrArray *paths = list_new();
  Query *found = query(
      db, "SELECT path FROM probe_rows GROUP BY probe, path ORDER BY probe, max(seen) DESC", "");
  while (query_next(db, found))
    list_add(paths, query_text(found, 0));
  return paths;
}

GPtrArray *rows_own_texts(Db *db) {
  GPtrArray *texts = list_new();
  Query *found = query(db, "SELECT DISTINCT options || char(10) || source FROM probe_rows", "");
  while (query_next(db, found))
    list_add(texts, query_text(found, 0));
  return texts;
}
