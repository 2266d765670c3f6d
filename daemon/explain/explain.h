// Naming the component behind a difference, by cross experiments. Like a bisection it keeps no
// state besides its trials, so running it again after an import goes on from there.
#pragma once

#include "explain/question.h"

// The caller frees the explanation. One that is `complete` is also stored.
Explanation *explain_run(TrialRunner *runner, const Question *question,
                         const BisectOptions *options, GError **error);

// The stored answer to the question, or NULL. A "cannot tell" lasts until other tools are
// installed.
Explanation *explain_stored(Db *db, const Question *question);
