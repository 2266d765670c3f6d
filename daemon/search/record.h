// A cell's trials, counted. This is all that the search knows.
#pragma once

#include "model/cell.h"
#include "model/trial.h"
#include "search/spread.h"

// Trials of one cell that came out alike. OUTCOME_WAITING marks a cell that waits for a GPU.
typedef struct {
  Outcome outcome;
  Stage stage;
  Kind kind;
  gboolean symptom;
  char *signature, *reason;
  int count, alone; // how many, and how many of those had a fresh process
  gint64 run;       // when the latest sweep that saw one began
} Tally;

typedef struct {
  Cell *cell;
  gint64 seen; // when the latest sweep that asked for the cell began
  GPtrArray *tallies;
  char *limit;     // the limit that the row's trials last exceeded, or NULL
  Spread measured; // this cell's values for it
} Record;

// Takes `cell`.
Record *record_new(Cell *cell, gint64 seen);
void record_free(Record *record);

// Adds a copy of `tally`.
void record_add(Record *record, const Tally *tally);

// The tally that stands for a cell in a matrix: the worst of its latest sweep. NULL for none.
const Tally *tallies_latest(const GPtrArray *tallies);

// Puts into `like` the GPU and driver on which its target last ran, if it ever did.
void records_stamp_latest(const GPtrArray *records, Cell *like);
