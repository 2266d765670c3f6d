// Which of a series' trials still count, given when they were made.
#pragma once

#include "search/cell_counts.h"

// One version's trials.
typedef struct {
  GArray *tallies; // Tally, oldest first; their text is borrowed
  // The rest is set by timelines_filter().
  gboolean wants_trials; // it has just changed, and more trials would tell whether that is chance
  gint64 passed_until;   // if it used to pass and now always fails, when it last passed; else 0
  gboolean is_stale;     // it has not been tried since the outage began, so nothing of it counts
} Timeline;

// Removes the tallies that no longer count from `count` timelines, which are in the order of their
// versions. Says whether the series is in an outage: it used to pass, and now nothing does.
gboolean timelines_filter(Timeline *timelines, guint count);
