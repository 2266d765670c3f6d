// What a bisection tries next. It keeps no state: the verdict on the trials so far decides.
#pragma once

#include "search/verdict.h"

typedef struct {
  const char *version;
  double entry_cost; // of its first trial, counted in trials
  gboolean lost;     // it could not be installed
  // It changes nothing that the probe is known to read. This only guides the search.
  gboolean untouched;
  gboolean must_run; // it can be run, so to have compiled is not enough
  int confirmations; // how often this search has asked for it in a fresh process
} Candidate;

typedef struct {
  const Candidate *candidates; // in order
  guint length;
  // With both, they are the first and last candidates, and one boundary between them is sought.
  const char *good, *bad;
  gboolean every;   // without both bounds, try every candidate, not a sample
  gboolean runs;    // the probe has a run stage, whose trials are cheap and may be flaky
  guint width;      // new versions to try at once
  int least_trials; // for each step; above 1 when a round is costly, as by pack
  int budget;       // trials in all
} SearchInput;

typedef struct {
  const char *version;
  int trials;
  gboolean alone; // in a fresh process
} Step;

typedef enum {
  SEARCH_END_NONE, // there are steps to take
  SEARCH_END_ANSWERED,
  SEARCH_END_BUDGET,
  SEARCH_END_BAD_PASSES,
  SEARCH_END_GOOD_FAILS,
  SEARCH_END_BAD_UNTESTABLE,
} SearchEnd;

typedef struct {
  SearchEnd ending;
  GArray *steps;
  const char *after, *by; // the range that is being narrowed, or NULL
  guint between;          // candidates inside it
  const char *awaited;    // a version that is tried again and again in case it fails, or NULL
  int patience;           // the passes after which that is given up
} NextSteps;

// `verdict` covers the candidates' range, and no more. The result borrows from both arguments.
NextSteps *bisect_next_steps(const SearchInput *input, const Verdict *verdict);
void next_steps_free(NextSteps *next);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NextSteps, next_steps_free)
