// Placing one change of state among some versions, for as little as it can cost.
#pragma once

#include "search/posterior.h"

// A usable version, as the search sees it.
typedef struct {
  Count count;
  double entry_cost;  // of its first trial, counted in trials; 0 once it has been tried
  gboolean untouched; // it is expected to be in the state of the one before
} SearchVersion;

typedef struct {
  double certainty; // that the change is just before `likeliest`
  guint likeliest;  // from 1: the first version in the new state
  guint low, high;  // it is almost surely after `low` and by `high`
  guint chosen;     // where trials tell most for their cost,
  int trials;       // and how many
  double *below;    // for each version, the probability that the change is at or before it
} Narrowing;

// The first of `versions` is taken to be in one state and the last in the other: bad if `to_bad`.
// The caller frees `below`.
Narrowing boundary_search(const SearchVersion *versions, guint length, gboolean to_bad,
                          Stage stage);
