// A bug report in Markdown, fit to be published.
#pragma once

#include "explain/question.h"

// `explanation` is a complete one of the question. The caller frees the text.
char *report_write(Db *db, const Home *home, const Question *question,
                   const Explanation *explanation);
