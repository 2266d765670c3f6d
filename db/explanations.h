// Stored explanations. One that is older than a retraction no longer counts.
#pragma once

#include "db/db.h"
#include "model/explanation.h"

void explanations_save(Db *db, const char *probe, const char *content, const char *question,
                       const Explanation *explanation);

// The Explanations of a probe's files, newest first. `question` may be NULL for all.
GPtrArray *explanations_find(Db *db, const char *probe, const char *content, const char *question);
