// Whether a candidate is slower than a baseline, from pairs of measurements.
#pragma once

#include "base/common.h"

// The candidate's cost over the baseline's, and the ends of its 99% interval.
typedef struct {
  double estimate, low, high;
} Ratio;

typedef enum { PAIRS_SAME, PAIRS_SLOWER, PAIRS_MEASURE_MORE } PairsAnswer;

enum { PAIRS_FEWEST = 8, PAIRS_MOST = 256 };

// `ratios` has a double for each of at least PAIRS_FEWEST pairs.
Ratio paired_ratio_estimate(const GArray *ratios);

// With `is_last`, no more pairs can be had, and "measure more" means that they are too noisy.
PairsAnswer paired_ratio_judge(Ratio ratio, double percent, gboolean is_last);

// Whether a ratio with this upper end is of a version that should become the baseline.
gboolean paired_ratio_is_faster(double high, double percent);

// Whether one version to the next is slower by enough to be blamed by itself.
gboolean paired_ratio_is_step(double before, double after, double percent);
