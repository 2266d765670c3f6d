// Naming the component behind a difference, by cross experiments. Like a bisection it keeps no
// state besides its trials, so running it again after an import goes on from there.
#pragma once

#include "explain/question.h"

// The explanation, as docs/explain.md describes it. One that is `complete` is also stored.
json_t *explain_run(TrialRunner *runner, const Question *question, const BisectOptions *options,
                    GError **error);

// The stored answer to the question, or NULL. A "cannot tell" lasts until other tools are
// installed.
json_t *explain_stored(Db *db, const Question *question);
