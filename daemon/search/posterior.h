// How likely it is that given versions are the bad ones.
//
// Going along the axis, a version is good or bad, and keeps its neighbour's state but for about one
// change in the whole history. Bad versions all fail at one unknown rate, most likely 1. Good ones
// never fail, or do so one time in a thousand.
#pragma once

#include "model/trial.h"

typedef struct {
  int passes, failures;
} Count;

// One of the POSTERIOR_MODELS pairs of failure rates that are considered.
typedef struct {
  double weight; // the logarithm of its prior
  double of[2];  // a good and a bad version
} Rates;

enum { POSTERIOR_MODELS = 18 };

Rates posterior_rates(guint model, Stage stage);

// The logarithm of the chance of these trials at this failure rate.
double posterior_likelihood(Count count, double rate);

// The posterior probability that the version at `index` is bad.
double posterior_bad_at(const Count *counts, guint length, Stage stage, guint index);

// The posterior probability that exactly the versions marked in `bad` are bad.
double posterior_of(const Count *counts, guint length, Stage stage, const gboolean *bad);

// Marks in `bad` the most probable such set.
void posterior_best(const Count *counts, guint length, Stage stage, gboolean *bad);
