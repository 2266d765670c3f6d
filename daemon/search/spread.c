#include "search/spread.h"

#include <math.h>

#define DEVIATIONS_APART 3      // for a few values, whose deviation is itself a guess
#define STANDARD_ERRORS_APART 5 // for enough of them

void spread_add(Spread *into, const Spread *more) {
  *into = (Spread){into->count + more->count, into->sum + more->sum, into->squares + more->squares};
}

double spread_mean(const Spread *spread) { return spread->count ? spread->sum / spread->count : 0; }

double spread_deviation(const Spread *spread) {
  if (spread->count < 2)
    return 0;
  return sqrt(fmax(spread->squares - spread->sum * spread_mean(spread), 0) / (spread->count - 1));
}

gboolean spread_above(const Spread *high, const Spread *low) {
  const double gap = spread_mean(high) - spread_mean(low);
  const double a = spread_deviation(high), b = spread_deviation(low);
  const int fewest = MIN(high->count, low->count);
  return (fewest > 1 && gap > DEVIATIONS_APART * (a + b)) ||
         (fewest >= SPREAD_ENOUGH &&
          gap > STANDARD_ERRORS_APART * sqrt(a * a / high->count + b * b / low->count));
}
