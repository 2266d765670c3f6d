// A cell's trials, counted. This is all that the search knows.
#pragma once

#include "model/cell.h"
#include "model/trial.h"
#include "search/stats.h"

// When a trial was made. Runs come in order even when the clock steps, so they are compared first.
typedef struct {
  gint64 run; // when its sweep began
  gint64 at;
} Moment;

int moment_compare(Moment a, Moment b);

// Consecutive trials of one cell that came out alike. OUTCOME_WAITING stands for compiles that
// passed and were left waiting for a GPU.
typedef struct {
  gint64 cell; // its id
  Outcome outcome;
  Stage stage;
  Kind kind;
  gboolean symptom;
  char *signature, *reason;
  int count, alone; // how many, and how many of those had a fresh process
  Moment first, last;
  int runs;         // how many runs they came in,
  int in_last_run;  // and how many came in the last of those
  gboolean printed; // whether any has a log
} Tally;

gboolean tally_is_later(const Tally *a, const Tally *b);

// What a verdict may need to ask about single trials. Most verdicts ask nothing.
typedef struct {
  // Whether two cells both have a trial in one of the runs from `from` to `to`.
  gboolean (*tried_together)(gpointer data, gint64 cell, gint64 other, gint64 from, gint64 to);
  // Adds the logs of a cell's `latest` passes, newest first, and with `first` that of its first.
  void (*add_logs)(gpointer data, gint64 cell, guint latest, gboolean first, GPtrArray *logs);
  gpointer data;
} TrialLookup;

typedef struct {
  Cell *cell;
  gint64 seen;  // when the latest sweep that asked for the cell began
  gint64 usual; // the same, among sweeps with no --at
  CellOrigin origin;
  GPtrArray *tallies;
  json_t *machines; // name -> the last run in which it ran the cell; NULL if the row has one driver
  char *limit;      // the limit that the row's trials last exceeded, or NULL
  Stats measured;   // this cell's values for it, or its ratios if it is timed,
  Stats upper;      // and the upper ends of their intervals
} CellCounts;

// Takes `cell`.
CellCounts *cell_counts_new(Cell *cell, gint64 seen);
void cell_counts_free(CellCounts *counted);

// Adds a copy of `tally`.
void cell_counts_add(CellCounts *counted, const Tally *tally);

// The tally that stands for a cell in a matrix: the worst of its latest sweep. NULL for none.
const Tally *tallies_latest(const GPtrArray *tallies);

// Puts into `like` the GPU and driver on which its target last ran, if it ever did.
void cell_counts_stamp_latest(const GPtrArray *counted_cells, Cell *like);
