// Whether what a verdict says now is news, given what was noted of it before.
#pragma once

#include "model/change.h"
#include "search/verdict.h"

// Sets the kind and the edge of `change`. FALSE when the verdict says nothing either way.
gboolean alert_policy_classify(Change *change, const Verdict *verdict);

// Sets the weight of `change`, makes it a fix if it ends a failure, and notes what it withdraws.
// `history` is newest first. FALSE when there is nothing to store.
gboolean alert_policy_weigh(Change *change, const Verdict *verdict, const GPtrArray *history);

// Whether two changes are of one kind, and may be at the same version. `a` may be NULL.
gboolean alert_policy_same_edge(const Change *a, const Change *b, const Order *order);
