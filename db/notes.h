// What is kept about a probe besides its results: who is looking at it, and its bug report.
#pragma once

#include "db/db.h"

// An ack is {"at", "owner", "note", "ticket", "failures"}, with its time in microseconds.
void notes_save_ack(Db *db, const char *probe, const json_t *ack);
// The latest one, or NULL. The caller frees it.
json_t *notes_ack(Db *db, const char *probe);

void notes_save_report(Db *db, const char *probe, const char *content, const char *markdown);
// NULL unless there is one for these files. The caller frees it.
char *notes_report(Db *db, const char *probe, const char *content);
