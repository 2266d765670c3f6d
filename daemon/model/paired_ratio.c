// The estimate is that of Hodges and Lehmann, on the logarithms of the pairs' ratios: the median of
// the means of every two. Its interval comes from the signed-rank test, so it assumes no
// distribution, and a few outliers do not move it.
//
// "Same" always rules out the whole slowdown. "Slower" cannot wait for that much certainty, or a
// slowdown of exactly the given size would never be found, so it rules out three quarters of it, or
// half when no more pairs can be had.
#include "model/paired_ratio.h"

#include <math.h>

#define DEVIATIONS 2.8 // a little over 99%, since the pairs are looked at several times
#define ROUNDING 1e-9  // so that 110 against 100 is 10% slower

#define STEP_SHARE 0.6 // of all that a version has lost since the baseline

// Shares of the slowdown that is sought.
#define SLOWER_SHARE 0.75
#define LAST_SLOWER_SHARE 0.5
#define FASTER_SHARE 0.25
#define UNNOTICED_SHARE 0.5

static double slower_by(double share, double percent) { return 1 + share * percent / 100; }

static int by_value(gconstpointer a, gconstpointer b) {
  const double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

Ratio paired_ratio_estimate(const GArray *ratios) {
  g_autoptr(GArray) means = g_array_new(FALSE, FALSE, sizeof(double));
  for (guint i = 0; i < ratios->len; i++) {
    for (guint k = i; k < ratios->len; k++) {
      const double mean = sqrt(g_array_index(ratios, double, i) * g_array_index(ratios, double, k));
      g_array_append_val(means, mean);
    }
  }
  g_array_sort(means, by_value);
  const double count = means->len, deviation = sqrt(count * (2.0 * ratios->len + 1) / 12);
  const guint outside = (guint)fmax(count / 2 - DEVIATIONS * deviation, 0);
  return (Ratio){g_array_index(means, double, means->len / 2),
                 g_array_index(means, double, outside),
                 g_array_index(means, double, means->len - 1 - outside)};
}

gboolean paired_ratio_is_faster(double high, double percent) {
  return high < 1 / slower_by(FASTER_SHARE, percent);
}

PairsAnswer paired_ratio_judge(Ratio ratio, double percent, gboolean is_last) {
  if (ratio.high < slower_by(1, percent) - ROUNDING) {
    // A gain that went unnoticed would hide a later loss of the same size.
    const gboolean knows_gain = paired_ratio_is_faster(ratio.high, percent) ||
                                ratio.low > 1 / slower_by(UNNOTICED_SHARE, percent);
    return knows_gain || is_last ? PAIRS_SAME : PAIRS_MEASURE_MORE;
  }
  return ratio.low > slower_by(is_last ? LAST_SLOWER_SHARE : SLOWER_SHARE, percent)
             ? PAIRS_SLOWER
             : PAIRS_MEASURE_MORE;
}

gboolean paired_ratio_is_step(double before, double after, double percent) {
  return after / before >= slower_by(1, percent) || log(after / before) >= STEP_SHARE * log(after);
}
