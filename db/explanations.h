// Stored explanations. One that is older than a retraction no longer counts.
#pragma once

#include "base/json.h"
#include "db/db.h"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const json_t *body);

// Those of a probe's files, as an array, newest first. `question` may be NULL for all.
json_t *explanations_find(Db *db, const char *probe, const char *content, const char *question);
