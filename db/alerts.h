// Webhook calls that are due. Each stays until it has been delivered.
#pragma once

#include "db/db.h"

// `hook` is the configuration key that has the address.
void alerts_add(Db *db, const char *hook, const json_t *body);

// The body of the oldest undelivered call to `hook`, or NULL. The caller frees it.
json_t *alerts_next(Db *db, const char *hook, gint64 *id);
void alerts_mark_delivered(Db *db, gint64 id);

gint64 alerts_undelivered(Db *db);
