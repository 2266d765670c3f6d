// The two sides take turns to go first, so that drift and whatever one leaves warm for the other
// cancel. The first attempt of each is not counted, since it may fill caches or build something.
//
// The trial is a pass if the sides are the same, and a failure if the candidate is slower. Values
// that stay too noisy to tell are an error, so that they never count as good.
#include "model/slowdown.h"

#include "base/stop.h"
#include "model/paired_ratio.h"

#include <math.h>

#define METRIC_IS_RATE "higher-is-better"
#define MOST_TIME (30 * G_TIME_SPAN_MINUTE)

json_t *slowdown_rule_to_json(const SlowdownRule *rule) {
  return json_pack("{sf so si}", "percent", rule->percent, "metric", json_text(rule->metric),
                   "better", rule->better);
}

SlowdownRule slowdown_rule_from_json(const json_t *json) {
  return (SlowdownRule){json_get_number(json, "percent"),
                        g_strdup(json_string_value(json_object_get(json, "metric"))),
                        (Better)json_get_integer(json, "better")};
}

// Benchmarks change their unit with the value, from 950 us to 1.05 ms.
static double scale_of(const char *unit, gboolean *is_time) {
  static const struct {
    const char *pattern;
    double scale;
  } times[] = {{"^n(s|secs?|anoseconds?)\\b", 1e-9},
               {"^([u\\x{B5}\\x{3BC}](s|secs?)|microseconds?)\\b", 1e-6},
               {"^m(s|secs?|illiseconds?)\\b", 1e-3},
               {"^(s|secs?|seconds?)\\b", 1},
               {"^min(ute)?s?\\b", 60}};
  for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
    if ((*is_time = text_matches(times[i].pattern, unit)))
      return times[i].scale;
  static const char prefixes[] = "KMGTP";
  if (!text_matches("^[kKMGTP]i?([Bb]\\b|(?i:bytes?|flop|ops?\\b|hz|/))", unit))
    return 1;
  const double power = (double)(strchr(prefixes, g_ascii_toupper(*unit)) - prefixes + 1);
  return pow(unit[1] == 'i' ? 1024 : 1000, power);
}

void slowdown_note_metric(Trial *trial, const SlowdownRule *rule, const char *output) {
  g_autoptr(GRegex) regex =
      trial->outcome == OUTCOME_PASS ? symptom_compile(rule->metric, NULL) : NULL;
  if (!regex)
    return;
  // The last match counts, since a benchmark prints its warm-up first.
  g_autoptr(GMatchInfo) match = NULL;
  int first = -1, start = -1, end = -1, last = -1;
  for (g_regex_match(regex, output, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_match_info_fetch_pos(match, 0, &first, &last);
    g_match_info_fetch_pos(match, MIN(g_match_info_get_match_count(match) - 1, 1), &start, &end);
  }
  if (start < 0) {
    trial_set_aside(trial, OUTCOME_ERROR, "its output has no match of the metric %s", rule->metric);
    return;
  }
  // The whole number is read even if the expression takes only its start, as \d+ does of 1.5e3.
  g_autofree char *line = g_strndup(output + start, strcspn(output + start, "\n"));
  g_autofree char *number = text_capture(
      "^\\s*((\\d{1,3}(,\\d{3})+|\\d*)(\\.\\d+)?([eE][-+]?\\d+)?)(?![\\d]|[.,:]\\d)", line, 1);
  g_autofree char *digits = text_replace(number ? number : "", ",", "");
  const gboolean starts_midway =
      start &&
      (g_ascii_isdigit(output[start - 1]) ||
       (start > 1 && strchr(".,", output[start - 1]) && g_ascii_isdigit(output[start - 2])));
  const double value = starts_midway ? 0 : g_ascii_strtod(digits, NULL);
  if (!(value > 0) || !isfinite(value)) {
    g_autofree char *matched = g_strndup(output + first, (gsize)(last - first));
    trial_set_aside(trial, OUTCOME_ERROR,
                    "the metric must capture the whole of a number above 0, and does not in '%s'",
                    matched);
    return;
  }
  g_autofree char *unit =
      text_capture("^\\s*[\\d.,]+(?:[eE][-+]?\\d+)?\\s*(\\S*( per\\b)?)", line, 1);
  g_autofree char *label = g_strndup(output + first, (gsize)(start - first));
  g_autofree char *words = g_strconcat(label, " ", unit, NULL);
  gboolean is_time = FALSE;
  const double scaled = value * scale_of(unit, &is_time);
  const gboolean is_rate =
      !is_time &&
      text_matches("(?i)/s(ec(ond)?)?\\b|per[ _]sec| per$|flops|\\bfps\\b|throughput|bandwidth",
                   words);
  json_object_set_new(trial->metrics, METRIC_CAPTURED, json_real(scaled));
  if (rule->better == BETTER_BY_UNIT ? is_rate : rule->better == BETTER_HIGHER)
    json_object_set_new(trial->metrics, METRIC_IS_RATE, json_true());
}

typedef struct {
  const SlowdownSides *sides;
  Trial *trial;
  const char *name;   // of the metric
  GArray *ratios;     // double
  double log_sums[2]; // of the candidate's values and the baseline's
} TimedTrial;

static double value_of(const TimedTrial *comparison, Trial *attempt) {
  const double value = json_get_number(attempt->metrics, comparison->name);
  if (attempt->outcome == OUTCOME_PASS && value <= 0)
    trial_set_aside(attempt, OUTCOME_ERROR, "%s could not be measured", comparison->name);
  return attempt->outcome == OUTCOME_PASS ? value : 0;
}

// Gives 0 once the trial has an outcome of another kind.
static double measure(const TimedTrial *comparison, gboolean of_baseline) {
  Trial *trial = comparison->trial;
  if (stop_requested())
    trial_set_aside(trial, OUTCOME_ERROR, "stopped");
  if (trial->outcome != OUTCOME_PASS)
    return 0;
  g_autoptr(Trial) attempt = comparison->sides->measure(of_baseline, comparison->sides->data);
  const double value = value_of(comparison, attempt);
  if (value == 0 && of_baseline) {
    trial_set_aside(trial, OUTCOME_ERROR, "the baseline %s gave no measurement: %s",
                    comparison->sides->baseline, attempt->reason);
  } else if (value == 0) {
    const Trial first = *trial;
    *trial = *attempt;
    *attempt = first;
  }
  return value;
}

static void add_pair(TimedTrial *comparison) {
  const gboolean baseline_first = comparison->ratios->len % 2 != 0;
  double values[2] = {0};
  values[baseline_first] = measure(comparison, baseline_first);
  values[!baseline_first] = measure(comparison, !baseline_first);
  if (comparison->trial->outcome != OUTCOME_PASS)
    return;
  const double ratio = json_get_flag(comparison->trial->metrics, METRIC_IS_RATE)
                           ? values[1] / values[0]
                           : values[0] / values[1];
  g_array_append_val(comparison->ratios, ratio);
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
    comparison->log_sums[i] += log(values[i]);
}

static void note_ratio(Trial *trial, Ratio ratio) {
  json_object_update_new(trial->metrics,
                         json_pack("{sf sf sf}", METRIC_RATIO, ratio.estimate, METRIC_RATIO_LOW,
                                   ratio.low, METRIC_RATIO_HIGH, ratio.high));
}

static void conclude(const TimedTrial *comparison, Ratio ratio, PairsAnswer answer) {
  Trial *trial = comparison->trial;
  const guint pairs = comparison->ratios->len;
  const double own = exp(comparison->log_sums[0] / pairs);
  g_autofree char *reason = g_strdup_printf(
      "%.3gx as slow as %s (99%% interval %.3g to %.3g): %s is %.4g against %.4g, in %u pairs",
      ratio.estimate, comparison->sides->baseline, ratio.low, ratio.high, comparison->name, own,
      exp(comparison->log_sums[1] / pairs), pairs);
  note_ratio(trial, ratio);
  json_object_set_new(trial->metrics, comparison->name, json_real(own));
  if (answer == PAIRS_MEASURE_MORE) {
    trial_set_aside(trial, OUTCOME_ERROR, "too noisy to tell whether it is %g%% slower: %s",
                    comparison->sides->rule->percent, reason);
  } else if (answer == PAIRS_SLOWER) {
    trial_fail(trial, KIND_SLOWER, reason);
    trial->symptom = TRUE;
  } else if (!*trial->signature) { // else the reason is a suspect line of its output
    trial_set_text(&trial->reason, reason);
  }
}

void slowdown_compare(Trial *trial, const SlowdownSides *sides) {
  g_autoptr(GArray) ratios = g_array_new(FALSE, FALSE, sizeof(double));
  TimedTrial comparison = {.sides = sides,
                           .trial = trial,
                           .name = sides->rule->metric ? METRIC_CAPTURED : sides->time,
                           .ratios = ratios};
  if (value_of(&comparison, trial) == 0)
    return;
  if (!sides->baseline) {
    note_ratio(trial, (Ratio){1, 1, 1});
    return;
  }
  measure(&comparison, TRUE);
  const gint64 deadline = g_get_monotonic_time() + MOST_TIME;
  for (guint next_look = PAIRS_FEWEST; trial->outcome == OUTCOME_PASS;) {
    add_pair(&comparison);
    const gboolean is_last = ratios->len >= PAIRS_MOST ||
                             (ratios->len >= PAIRS_FEWEST && g_get_monotonic_time() > deadline);
    if (trial->outcome != OUTCOME_PASS || (ratios->len < next_look && !is_last))
      continue;
    const Ratio ratio = paired_ratio_estimate(ratios);
    const PairsAnswer answer = paired_ratio_judge(ratio, sides->rule->percent, is_last);
    if (answer != PAIRS_MEASURE_MORE || is_last) {
      conclude(&comparison, ratio, answer);
      return;
    }
    next_look += next_look / 4 * 2; // an even number, so that each side has gone first as often
  }
}
