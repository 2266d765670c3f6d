#include "db/runs.h"

#include "db/query.h"

enum { MOST_NOTES = 100 };

const char *const run_state_names[] = {"unfinished", "finished", "failed", "stalled", NULL};

Run *run_new(gint64 id, gboolean whole) {
  return STRUCT_NEW(Run, .id = id, .whole = whole, .began = g_get_real_time(),
                    .summary = json_object());
}

void run_free(Run *run) {
  if (run)
    json_decref(run->summary);
  g_free(run);
}

json_t *run_json(const Run *run) {
  json_t *json =
      json_pack("{ss ss so so s{} s[] s[] s[]}", "kind", run->whole ? "nightly" : "changes",
                "state", run_state_names[run->state], "began", json_time(run->began), "ended",
                json_time(run->ended), "cells", "fetched", "bisected", "problems");
  json_object_update(json, run->summary);
  return json;
}

void run_note(Run *run, const char *list, const char *text) {
  g_autoptr(GPtrArray) texts = json_get_list(run->summary, list);
  if (texts->len < MOST_NOTES)
    list_add_once(texts, text);
  json_object_set_new(run->summary, list, json_list(texts));
}

void run_give_up(Run *run, RunState state, const char *why) {
  run->state = state;
  run->ended = g_get_real_time();
  run_note(run, "problems", why);
}

void runs_save(Db *db, const Run *run) {
  query_finish(db,
               query(db,
                     "INSERT INTO runs VALUES (?,?,?,?,?,?) ON CONFLICT DO UPDATE SET "
                     "ended = excluded.ended, state = excluded.state, summary = excluded.summary",
                     "ibiitj", run->id, run->whole, run->began, run->ended,
                     run_state_names[run->state], run->summary));
}

GPtrArray *runs_recent(Db *db, gboolean only_whole, guint most) {
  GPtrArray *runs = LIST_OF(run_free);
  Query *found = query(db,
                       "SELECT id, whole, began, ended, state, summary FROM runs WHERE whole >= ? "
                       "ORDER BY id DESC LIMIT ?",
                       "bi", only_whole, (gint64)most);
  while (query_next(db, found)) {
    g_ptr_array_add(
        runs, STRUCT_NEW(Run, .id = query_integer(found, 0), .whole = query_integer(found, 1) != 0,
                         .began = query_integer(found, 2), .ended = query_integer(found, 3),
                         .state = (RunState)query_word(found, 4, run_state_names),
                         .summary = query_json(found, 5)));
  }
  return runs;
}

Run *runs_latest(Db *db, gboolean only_whole) {
  g_autoptr(GPtrArray) runs = runs_recent(db, only_whole, 1);
  return runs->len ? g_ptr_array_steal_index(runs, 0) : NULL;
}

gint64 runs_new_mark(Db *db) {
  return query_finish(db, query(db,
                                "SELECT max(?, (SELECT ifnull(max(seen), 0) + 1 FROM probe_rows), "
                                "(SELECT ifnull(max(id), 0) + 1 FROM runs))",
                                "i", g_get_real_time()));
}
