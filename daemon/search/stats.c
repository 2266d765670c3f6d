#include "search/stats.h"

#include <math.h>

#define DEVIATIONS_APART 3      // for a few values, whose deviation is itself a guess
#define STANDARD_ERRORS_APART 5 // for enough of them

void stats_add(Stats *into, const Stats *more) {
  *into = (Stats){into->count + more->count, into->sum + more->sum, into->squares + more->squares};
}

double stats_mean(const Stats *stats) { return stats->count ? stats->sum / stats->count : 0; }

double stats_deviation(const Stats *stats) {
  if (stats->count < 2)
    return 0;
  return sqrt(fmax(stats->squares - stats->sum * stats_mean(stats), 0) / (stats->count - 1));
}

gboolean stats_above(const Stats *high, const Stats *low) {
  const double gap = stats_mean(high) - stats_mean(low);
  const double a = stats_deviation(high), b = stats_deviation(low);
  const int fewest = MIN(high->count, low->count);
  return (fewest > 1 && gap > DEVIATIONS_APART * (a + b)) ||
         (fewest >= STATS_ENOUGH &&
          gap > STANDARD_ERRORS_APART * sqrt(a * a / high->count + b * b / low->count));
}
