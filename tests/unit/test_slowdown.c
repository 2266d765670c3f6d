// Slowdowns, from single measurements to the verdict, on a seeded and simulated machine. Each
// measurement has 5% noise, one in twenty is an outlier, and the machine's speed drifts. An
// argument sets the runs a case.
#include "model/slowdown.h"
#include "search/bisect.h"
#include "tests/unit/simulated_trials.h"

#include <math.h>

enum { VERSIONS = 12, PERCENT = 10, BUDGET = 500 };

typedef struct {
  double cost[VERSIONS];
  GRand *random;
  double drift;
  int candidate, measurements;
} Simulation;

static int runs = 10;

static double normal(GRand *random) {
  return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static Trial *measure(gboolean of_baseline, gpointer data) {
  Simulation *machine = data;
  machine->measurements++;
  machine->drift += 0.002 + 0.01 * normal(machine->random);
  const double outlier =
      g_rand_int_range(machine->random, 0, 20) ? 1 : g_rand_double_range(machine->random, 1.2, 3);
  const double value = machine->cost[of_baseline ? 0 : machine->candidate] * outlier *
                       exp(machine->drift + 0.05 * normal(machine->random));
  Trial *trial = trial_new(STAGE_RUN);
  json_object_set_new(trial->metrics, "time", json_real(value));
  return trial;
}

static void add_value(Stats *stats, double value) {
  stats_add(stats, &(Stats){1, value, value * value});
}

static void try_version(Simulation *machine, int version, CellCounts *record) {
  machine->candidate = version;
  g_autoptr(Trial) trial = measure(FALSE, machine);
  slowdown_compare(trial, &(SlowdownSides){&(SlowdownRule){.percent = PERCENT}, "time",
                                           version ? "0" : NULL, measure, machine});
  add_trial(record,
            (Tally){.outcome = trial->outcome,
                    .stage = STAGE_RUN,
                    .kind = trial->kind,
                    .symptom = trial->symptom,
                    .alone = 1},
            1);
  if (outcome_is_evidence(trial->outcome)) {
    add_value(&record->measured, json_get_number(trial->metrics, METRIC_RATIO));
    add_value(&record->upper, json_get_number(trial->metrics, METRIC_RATIO_HIGH));
  }
}

typedef struct {
  int first_bad; // or 0
  gboolean is_slope, is_good;
} Found;

static int index_of(const char *version) { return (int)g_ascii_strtoll(version, NULL, 10); }

static Found search(Simulation *machine, gboolean is_bounded) {
  Candidate candidates[VERSIONS];
  g_autoptr(GPtrArray) known = list_new();
  g_autoptr(GPtrArray) records = LIST_OF(cell_counts_free);
  g_autoptr(Cell) like = cell_new(1);
  cell_set_baseline(like, (CellBaseline){AXIS_TOOLKIT, "0", PERCENT}, "");
  for (int i = 0; i < VERSIONS; i++) {
    list_addf(known, "%d", i);
    candidates[i] = (Candidate){.version = known->pdata[i], .entry_cost = 0.5};
    Cell *cell = cell_copy(like);
    cell_pin(cell, AXIS_TOOLKIT, known->pdata[i], "");
    g_ptr_array_add(records, cell_counts_new(cell, 1));
  }
  const SearchInput input = {.candidates = candidates,
                             .length = VERSIONS,
                             .good = is_bounded ? "0" : NULL,
                             .bad = is_bounded ? known->pdata[VERSIONS - 1] : NULL,
                             .every = TRUE,
                             .width = 1,
                             .least_trials = 1,
                             .budget = BUDGET};
  g_autoptr(Order) order = order_new(g_ptr_array_ref(known));
  for (;;) {
    g_autoptr(Verdict) verdict =
        verdict_decide(series_under(records, AXIS_TOOLKIT, order, like), FALSE, input.bad, NULL);
    g_autoptr(NextSteps) next = bisect_next_steps(&input, verdict);
    if (next->ending != SEARCH_END_NONE) {
      const gboolean answered =
          next->ending == SEARCH_END_ANSWERED && verdict->status != STATUS_INCONCLUSIVE;
      const Window *window = answered && verdict->windows->len ? verdict->windows->pdata[0] : NULL;
      return (Found){window && window->first_bad ? index_of(window->first_bad) : 0,
                     verdict->doubt == DOUBT_SLOPE, answered && !window};
    }
    for (guint i = 0; i < next->steps->len; i++) {
      const Step *step = &g_array_index(next->steps, Step, i);
      const int version = index_of(step->version);
      candidates[version].lost = TRUE; // unless it gives evidence
      candidates[version].confirmations += step->alone;
      for (int n = 0; n < step->trials; n++)
        try_version(machine, version, records->pdata[version]);
    }
  }
}

typedef struct {
  int right, wrong, slopes, good;
} Score;

// Each version is `slope` slower than the last, and one at random `step` slower besides.
static Score simulate(double step, double slope, gboolean is_bounded) {
  g_autoptr(GRand) random = g_rand_new_with_seed(15);
  Score score = {0};
  double measurements = 0;
  for (int run = 0; run < runs; run++) {
    Simulation machine = {.random = random};
    const int first_bad = g_rand_int_range(random, 1, VERSIONS);
    for (int i = 0; i < VERSIONS; i++)
      machine.cost[i] = pow(1 + slope, i) * (i >= first_bad ? 1 + step : 1);
    const Found found = search(&machine, is_bounded);
    const gboolean is_right = step > 0 && found.first_bad == first_bad;
    score.right += is_right;
    score.wrong += found.first_bad && !is_right;
    score.slopes += found.is_slope;
    score.good += found.is_good;
    measurements += machine.measurements;
  }
  g_test_message("step %.0f%%, slope %.1f%%, %s: of %d, %d right, %d wrong, %d slopes, %d good; "
                 "%.0f measurements",
                 100 * step, 100 * slope, is_bounded ? "bounded" : "all versions", runs,
                 score.right, score.wrong, score.slopes, score.good, measurements / runs);
  return score;
}

static void a_step_is_placed(void) {
  for (int is_bounded = FALSE; is_bounded <= TRUE; is_bounded++) {
    const Score score = simulate(0.1, 0, is_bounded);
    g_assert_cmpint(score.right * 100L, >=, runs * 95L);
    g_assert_cmpint((score.wrong + score.good) * 100L, <=, runs);
  }
  g_assert_cmpint(simulate(0.3, 0, TRUE).right * 100L, >=, runs * 99L);
}

static void noise_gives_no_boundary(void) {
  g_assert_cmpint(simulate(0, 0, TRUE).wrong * 100L, <=, runs);
  const Score score = simulate(0, 0, FALSE);
  g_assert_cmpint(score.wrong * 100L, <=, runs);
  g_assert_cmpint(score.good * 100L, >=, runs * 95L);
}

static void a_slope_is_no_step(void) {
  const Score score = simulate(0, 0.025, TRUE);
  g_assert_cmpint(score.slopes * 100L, >=, runs * 90L);
  g_assert_cmpint(score.good, ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  if (argc > 1)
    runs = index_of(argv[1]);
  g_test_add_func("/slowdown/step", a_step_is_placed);
  g_test_add_func("/slowdown/noise", noise_gives_no_boundary);
  g_test_add_func("/slowdown/slope", a_slope_is_no_step);
  return g_test_run();
}
