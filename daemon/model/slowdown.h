// One trial of a slowdown: a candidate and its baseline, measured in turns.
#pragma once

#include "model/trial.h"

typedef enum { BETTER_BY_UNIT, BETTER_LOWER, BETTER_HIGHER } Better;

// What a probe asks for. Whoever holds one owns `metric`.
typedef struct {
  double percent; // 0 if no slowdown is sought
  char *metric;   // a regular expression that captures the number; NULL for time
  Better better;
} SlowdownRule;

// The names of the metrics that such a trial has.
#define METRIC_CAPTURED "metric"
#define METRIC_RATIO "ratio"
#define METRIC_RATIO_LOW "ratio-low"
#define METRIC_RATIO_HIGH "ratio-high"

#define NO_SLOWDOWN_OF_DRIVERS                                                                     \
  "two drivers cannot be timed in turns; along that axis, use 'probe.limit' or a check of its own"

json_t *slowdown_rule_to_json(const SlowdownRule *rule);
SlowdownRule slowdown_rule_from_json(const json_t *json);

// Puts the number that the rule's expression captures into a passing trial's metrics.
void slowdown_note_metric(Trial *trial, const SlowdownRule *rule, const char *output);

typedef struct {
  const SlowdownRule *rule;
  const char *time;     // the metric to compare if the rule captures none
  const char *baseline; // its name; NULL if the candidate is the baseline itself
  // Runs or compiles one side once. The caller frees the trial.
  Trial *(*measure)(gboolean of_baseline, gpointer data);
  gpointer data;
} SlowdownSides;

// Amends `trial`, the candidate's first attempt, to say how the two sides compare. If a later
// attempt of the candidate does not pass, `trial` gets its outcome.
void slowdown_compare(Trial *trial, const SlowdownSides *sides);
