// The runs of the daemon and of `cubisect nightly`.
#pragma once

#include "db/db.h"

typedef enum {
  RUN_UNFINISHED, // going on, or interrupted and still to be resumed
  RUN_FINISHED,
  RUN_FAILED,
  RUN_STALLED,
} RunState;

extern const char *const run_state_names[];

typedef struct {
  gint64 id;
  gboolean whole; // FALSE: only the cells that had never been tried
  gint64 began, ended;
  RunState state;
  // {"cells": {OUTCOME: COUNT}, "fetched": ["LIST VERSION"], "bisected": [PROBE],
  //  "problems": [MESSAGE]}; any member may be absent.
  json_t *summary;
} Run;

Run *run_new(gint64 id, gboolean whole);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)
json_t *run_json(const Run *run);

// Adds to one of the summary's lists, unless it has that text or is full.
void run_note(Run *run, const char *list, const char *text);

// Ends the run as failed or stalled.
void run_give_up(Run *run, RunState state, const char *why);

// Stores the run, or its new state.
void runs_save(Db *db, const Run *run);

// At most `most` of them, newest first.
GPtrArray *runs_recent(Db *db, gboolean only_whole, guint most);

// The newest, or NULL.
Run *runs_latest(Db *db, gboolean only_whole);

// A mark for a new sweep: the time, unless the clock has gone back behind an earlier mark.
gint64 runs_new_mark(Db *db);
