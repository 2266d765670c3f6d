// Whether what a verdict says now is news, given what was noted of it before.
#pragma once

#include "model/change.h"
#include "search/verdict.h"

// Sets the kind and the edge of `change`. FALSE when the verdict says nothing either way.
gboolean news_classify(Change *change, const Verdict *verdict);

// Sets the weight of `change`, and makes it a fix if it ends a failure. `history` is newest first.
// FALSE when nothing has changed.
gboolean news_weigh(Change *change, const GPtrArray *history, const Order *order);
