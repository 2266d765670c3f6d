// Stored explanations and isolations. One that is older than a retraction no longer counts.
#pragma once

#include "db/db.h"
#include "model/explanation.h"
#include "model/isolation.h"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const Explanation *explanation);

// The Explanations of a probe's files, newest first. `question` may be NULL for all.
GPtrArray *explanations_find(Db *db, const char *probe, const char *content, const char *question);

void isolations_save(Db *db, const char *probe, const char *content, const char *question,
                     const Isolation *isolation);
// The newest, or NULL. `question` may be NULL for any.
Isolation *isolations_find(Db *db, const char *probe, const char *content, const char *question);
