// Stored changes.
#pragma once

#include "db/db.h"
#include "model/change.h"

void changes_add(Db *db, const Change *change);

// The newest CHANGE_RUNS or CHANGE_BLOCKED of a variant, or NULL.
Change *changes_last_about_running(Db *db, const char *probe, const char *variant);

// Whether that is CHANGE_BLOCKED for any variant.
gboolean changes_any_blocked(Db *db);

// The other changes of the same variant, axis, GPU and target as `like`, newest first. No GPU
// matches any.
GPtrArray *changes_like(Db *db, const Change *like);

// The news and alerts since a time, of one probe or for NULL of all, newest first.
GPtrArray *changes_news(Db *db, const char *probe, gint64 since);
