// The last question that was asked of each probe on the command line.
#pragma once

#include "db/db.h"

typedef struct {
  char *options; // as in a Row
  char *axis;    // --axis, or ""
} LastQuestion;

// `axis` may be NULL.
void questions_save(Db *db, const char *probe, const char *path, const char *options,
                    const char *axis, gint64 run);

// The question about the probe at `path`, else about the one of that name that was asked last.
// With none, both members are "". The caller frees it.
LastQuestion *questions_last(Db *db, const char *probe, const char *path);
void last_question_free(LastQuestion *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LastQuestion, last_question_free)
