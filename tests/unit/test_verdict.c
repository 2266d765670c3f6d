// Properties of verdicts over seeded random histories, swept as the engine sweeps them.
#include "base/list.h"
#include "search/verdict_text.h"
#include "tests/unit/simulated_trials.h"

#include <string.h>

enum { MOST_VERSIONS = 20 };

typedef enum { GOOD, BAD, SKIPS, ERRS, DIFFERS } Truth;

typedef struct {
  int length;
  Truth truth[MOST_VERSIONS];
  double rate; // at which a bad version fails
  GPtrArray *records;
  GRand *random;
} History;

static void try_version(History *history, int index, gboolean alone) {
  static const Outcome outcomes[] = {OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_SKIP, OUTCOME_ERROR,
                                     OUTCOME_FAIL};
  const Truth truth = history->truth[index];
  const gboolean lucky = truth == BAD && g_rand_double(history->random) >= history->rate;
  add_trial(history->records->pdata[index],
            (Tally){.outcome = lucky ? OUTCOME_PASS : outcomes[truth],
                    .stage = STAGE_RUN,
                    .symptom = truth == BAD && !lucky,
                    .alone = alone},
            1);
}

static Verdict *decide(const History *history) {
  g_autoptr(Order) order = order_new(list_new());
  g_autoptr(GPtrArray) current = series_current(history->records, AXIS_TOOLKIT, order, FALSE);
  g_assert_cmpuint(current->len, ==, 1);
  return verdict_decide(g_ptr_array_steal_index(current, 0), TRUE, NULL, NULL);
}

static int index_of(const char *version) { return (int)g_ascii_strtoll(version, NULL, 10); }

// One trial a version, then whatever the verdict asks for.
static Verdict *sweep(History *history) {
  history->records = LIST_OF(cell_counts_free);
  for (int i = 0; i < history->length; i++) {
    g_autofree char *version = g_strdup_printf("%d", i);
    Cell *cell = cell_new(1);
    cell_pin(cell, AXIS_TOOLKIT, version, version);
    g_ptr_array_add(history->records, cell_counts_new(cell, 1));
    try_version(history, i, FALSE);
  }
  for (;;) {
    Verdict *verdict = decide(history);
    if (!verdict->wanted->len)
      return verdict;
    FOR_EACH (char, version, verdict->wanted)
      try_version(history, index_of(version), TRUE);
    verdict_free(verdict);
  }
}

// About one change of state in each history, as the model supposes.
static History random_history(GRand *random, double rate, double left_out) {
  History history = {
      .length = g_rand_int_range(random, 2, MOST_VERSIONS + 1), .rate = rate, .random = random};
  gboolean bad = g_rand_boolean(random);
  for (int i = 0; i < history.length; i++) {
    bad ^= g_rand_double(random) < MIN(0.25, 1.0 / history.length);
    history.truth[i] = g_rand_double(random) < left_out
                           ? (Truth)g_rand_int_range(random, SKIPS, DIFFERS + 1)
                       : bad ? BAD
                             : GOOD;
  }
  return history;
}

static gboolean is_right(const History *history, const Verdict *verdict) {
  for (int i = 0; i < history->length; i++) {
    gboolean inside = FALSE;
    FOR_EACH (Window, window, verdict->windows)
      inside |= i >= index_of(window->oldest_bad) && i <= index_of(window->last_bad);
    if (history->truth[i] <= BAD && inside != (history->truth[i] == BAD))
      return FALSE;
  }
  return TRUE;
}

static void check_edge(const History *history, const char *version, Truth truth) {
  if (version)
    g_assert_cmpint(history->truth[index_of(version)], ==, truth);
}

static void steady_failures_are_always_found(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < 1500; round++) {
    History history = random_history(random, 1, 0.25);
    g_autoptr(Verdict) verdict = sweep(&history);
    g_assert_true(is_right(&history, verdict));
    g_assert_true(verdict->doubt == DOUBT_NONE || verdict->doubt == DOUBT_NO_EVIDENCE ||
                  verdict->doubt == DOUBT_ERRORS);
    FOR_EACH (Window, window, verdict->windows) {
      check_edge(&history, window->last_good, GOOD);
      check_edge(&history, window->first_bad, BAD);
      check_edge(&history, window->last_bad, BAD);
      check_edge(&history, window->fixed_in, GOOD);
      if (window->first_bad)
        g_assert_cmpint((int)window->untested_before->len, ==,
                        index_of(window->first_bad) - index_of(window->last_good) - 1);
    }
    g_ptr_array_unref(history.records);
  }
}

static void shuffle(GPtrArray *array, GRand *random) {
  for (guint i = array->len; i > 1; i--) {
    const gint32 j = g_rand_int_range(random, 0, (gint32)i);
    gpointer conditions = array->pdata[i - 1];
    array->pdata[i - 1] = array->pdata[j];
    array->pdata[j] = conditions;
  }
}

static void order_of_arrival_does_not_matter(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int round = 0; round < 300; round++) {
    History history = random_history(random, round % 2 ? 1 : 0.6, 0.2);
    g_autoptr(Verdict) verdict = sweep(&history);
    g_autoptr(json_t) before = verdict_text_json(verdict, "default");
    shuffle(history.records, random);
    FOR_EACH (CellCounts, record, history.records)
      shuffle(record->tallies, random);
    g_autoptr(Verdict) again = decide(&history);
    g_autoptr(json_t) after = verdict_text_json(again, "default");
    g_assert_true(json_equal(before, after));
    g_ptr_array_unref(history.records);
  }
}

// One probe in five is flaky, at a rate that is not on the model's grid.
static void confidence_is_calibrated(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(4);
  double expected_wrong = 0;
  int wrong = 0, boundaries = 0, wrong_boundaries = 0;
  for (int round = 0; round < 3000; round++) {
    History history =
        random_history(random, round % 5 ? 1 : g_rand_double_range(random, 0.02, 0.95), 0);
    g_autoptr(Verdict) verdict = sweep(&history);
    if (verdict->status != STATUS_INCONCLUSIVE) {
      const gboolean boundary =
          verdict->status == STATUS_REGRESSED || verdict->status == STATUS_FIXED;
      expected_wrong += 1 - verdict->confidence;
      wrong += !is_right(&history, verdict);
      boundaries += boundary;
      wrong_boundaries += boundary && !is_right(&history, verdict);
    }
    g_ptr_array_unref(history.records);
  }
  g_test_message("wrong %d, expected %.1f; boundaries %d, wrong %d", wrong, expected_wrong,
                 boundaries, wrong_boundaries);
  g_assert_cmpfloat(wrong, <=, expected_wrong * 1.2);
  g_assert_cmpfloat(wrong_boundaries, <=, boundaries * 0.01);
}

static Doubt doubt_with(const double good[STATS_ENOUGH], const double bad[STATS_ENOUGH]) {
  History history = {
      .length = 2, .truth = {GOOD, BAD}, .rate = 1, .random = g_rand_new_with_seed(0)};
  verdict_free(sweep(&history));
  for (guint side = 0; side < 2; side++) {
    CellCounts *record = history.records->pdata[side];
    record->limit = g_strdup("kernel-ms");
    FOR_EACH (Tally, tally, record->tallies)
      tally->kind = side ? KIND_LIMIT : KIND_NONE;
    for (int i = 0; i < STATS_ENOUGH; i++) {
      const double value = side ? bad[i] : good[i];
      stats_add(&record->measured, &(Stats){1, value, value * value});
    }
  }
  g_autoptr(Verdict) verdict = decide(&history);
  g_rand_free(history.random);
  g_ptr_array_unref(history.records);
  return verdict->doubt;
}

// The limit is 2.
static void limits_are_judged_against_noise(void) {
  const double steady[] = {1.9, 1.91, 1.9, 1.92, 1.9, 1.9, 1.91, 1.9};
  const double scattered[] = {1.99, 1.2, 1.98, 1.99, 1.97, 1.99, 1.5, 1.99};
  const double just_over[] = {2.01, 2.02, 2.01, 2.03, 2.01, 2.02, 2.01, 2.01};
  g_assert_cmpint(doubt_with(steady, just_over), ==, DOUBT_NONE);
  g_assert_cmpint(doubt_with(scattered, just_over), ==, DOUBT_NOISE);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/verdict/steady-failures", steady_failures_are_always_found);
  g_test_add_func("/verdict/order", order_of_arrival_does_not_matter);
  g_test_add_func("/verdict/calibration", confidence_is_calibrated);
  g_test_add_func("/verdict/noise", limits_are_judged_against_noise);
  return g_test_run();
}
