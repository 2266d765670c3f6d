// The values that trials measured for a limit, and whether two sets of them really differ.
#pragma once

#include <glib.h>

typedef struct {
  int count;
  double sum, squares;
} Spread;

// From this many values a side, a small difference can be told from noise.
enum { SPREAD_ENOUGH = 8 };

void spread_add(Spread *into, const Spread *more);
double spread_mean(const Spread *spread);
double spread_deviation(const Spread *spread);

// Whether `high` lies above `low` by more than their noise explains.
gboolean spread_above(const Spread *high, const Spread *low);
