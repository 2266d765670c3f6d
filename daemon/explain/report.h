// A bug report in Markdown, fit to be published.
#pragma once

#include "explain/question.h"

typedef struct {
  gboolean with_data; // a replay's recorded memory and a project's data may go into it
  const char *dir; // absolute: where to put an archive of files that are too large for its script
} ReportOptions;

// `explanation` is a complete one of the question. `*archive` gets the archive's path, or NULL. The
// caller frees that and the text.
char *report_write(Db *db, const Question *question, const Explanation *explanation,
                   const ReportOptions *options, char **archive, GError **error);
