// Adding trials to records as the database would, for the simulations.
#pragma once

#include "search/cell_counts.h"

// `trial` needs its outcome, stage, symptom and `alone`. Trials are made in the order of the calls.
static inline void add_trial(CellCounts *record, Tally trial, gint64 run) {
  static gint64 clock;
  const Moment now = {run, ++clock};
  Tally *last = record->tallies->len ? record->tallies->pdata[record->tallies->len - 1] : NULL;
  if (!last || last->outcome != trial.outcome || last->symptom != trial.symptom) {
    trial.count = trial.runs = trial.in_last_run = 1;
    trial.first = trial.last = now;
    cell_counts_add(record, &trial);
    return;
  }
  last->count++;
  last->alone += trial.alone;
  last->runs += last->last.run != run;
  last->in_last_run = last->last.run == run ? last->in_last_run + 1 : 1;
  last->last = now;
}
