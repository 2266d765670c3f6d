// The values that trials measured for a limit, and whether two sets of them really differ.
#pragma once

#include "base/common.h"

typedef struct {
  int count;
  double sum, squares;
} Stats;

// From this many values a side, a small difference can be told from noise.
enum { STATS_ENOUGH = 8 };

void stats_add(Stats *into, const Stats *more);
double stats_mean(const Stats *stats);
double stats_deviation(const Stats *stats);

// Whether `high` lies above `low` by more than their noise explains.
gboolean stats_above(const Stats *high, const Stats *low);
