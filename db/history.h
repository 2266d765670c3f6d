// What a cell's trials show besides a verdict. The cost does not grow with older history.
#pragma once

#include "db/db.h"
#include "model/cell.h"
#include "model/trial.h"

// A cell's latest Trial of each outcome, newest first.
GPtrArray *history_latest(Db *db, const Cell *cell);

// Adds the cell's trials since a time to `days`: {"YYYY-MM-DD": {OUTCOME: COUNT}}, in local time.
// A cached compile is no trial, so a cell that is only compiled has days without any.
void history_add_days(Db *db, const Cell *cell, gint64 since, json_t *days);

// {METRIC: MEAN} over the cell's passes and failures. The caller frees it.
json_t *history_means(Db *db, const Cell *cell);

// For the rest of this directory: a trial `t`, whose texts are in the trial `said`.
#define HISTORY_COLUMNS                                                                            \
  "t.uid, t.at, t.machine, t.outcome, t.stage, t.kind, t.symptom, t.alone, t.signature, "          \
  "t.reason, t.metrics, said.command, said.loaded, said.log"
enum { HISTORY_COLUMN_COUNT = 14 };
struct sqlite3_stmt;
Trial *history_read_trial(struct sqlite3_stmt *found);
