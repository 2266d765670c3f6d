// Finds the component behind a failure, by swapping parts between a passing and a failing side. It
// keeps no state besides its trials, so running it again after an import continues the work.
#pragma once

#include "explain/question.h"

// The caller frees the explanation. One that is `complete` is also stored.
Explanation *explain_run(TrialRunner *runner, const Question *question,
                         const BisectOptions *options, GError **error);

// The stored answer to the question, or NULL. A "cannot tell" is dropped when the installed
// toolkits or drivers change.
Explanation *explain_stored(Db *db, const Question *question);

// The stored explanation if that names a component, or else a new one.
Explanation *explain_recall(TrialRunner *runner, const Question *question,
                            const BisectOptions *options, GError **error);
