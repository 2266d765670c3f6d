// The search itself, driven over seeded simulated histories. An argument sets the runs a case.
#include "base/list.h"
#include "search/bisect.h"
#include "tests/unit/simulated_trials.h"

#include <stdio.h>

enum { MOST_VERSIONS = 256, VERSION_COST = 100, BUDGET = 10000 };

typedef struct {
  int length;
  gboolean bad[MOST_VERSIONS], skips[MOST_VERSIONS];
  double rate, stray;
  GRand *random;
  int trials, versions; // spent
} World;

static int runs = 25;

static int index_of(const char *version) { return (int)g_ascii_strtoll(version, NULL, 10); }

static void count_trial(CellCounts *record, Outcome outcome, gboolean alone) {
  add_trial(record, (Tally){.outcome = outcome, .stage = STAGE_RUN, .alone = alone}, 1);
}

static void take_step(World *world, const Step *step, CellCounts *record, Candidate *candidate) {
  const int index = index_of(step->version);
  world->versions += !record->tallies->len;
  candidate->lost = world->skips[index];
  candidate->confirmations += step->alone;
  for (int n = world->skips[index] ? 1 : step->trials; n > 0; n--, world->trials++) {
    const gboolean fails =
        g_rand_double(world->random) < (world->bad[index] ? world->rate : world->stray);
    count_trial(record,
                world->skips[index] ? OUTCOME_SKIP
                : fails             ? OUTCOME_FAIL
                                    : OUTCOME_PASS,
                step->alone);
  }
}

// Whether the verdict has just the windows of the world, as far as skipped versions let it.
static gboolean is_right(const World *world, const Verdict *verdict) {
  for (int i = 0; i < world->length; i++) {
    gboolean inside = FALSE;
    FOR_EACH (Window, window, verdict->windows)
      inside |= (!window->first_bad || i >= index_of(window->first_bad)) &&
                (!window->fixed_in || i <= index_of(window->last_bad));
    if (!world->skips[i] && inside != world->bad[i])
      return FALSE;
  }
  return TRUE;
}

typedef enum { RIGHT, WRONG, UNDECIDED } Result;

static Result bisect(World *world, SearchInput input) {
  Candidate candidates[MOST_VERSIONS];
  g_autoptr(GPtrArray) known = list_new();
  g_autoptr(GPtrArray) records = LIST_OF(cell_counts_free);
  for (int i = 0; i < world->length; i++) {
    list_addf(known, "%d", i);
    candidates[i] = (Candidate){.version = known->pdata[i], .entry_cost = VERSION_COST};
    Cell *cell = cell_new(1);
    cell_pin(cell, AXIS_TOOLKIT, known->pdata[i], "");
    g_ptr_array_add(records, cell_counts_new(cell, 1));
  }
  input.candidates = candidates;
  input.length = (guint)world->length;
  input.runs = TRUE;
  input.budget = BUDGET;
  g_autoptr(Cell) like = cell_new(1);
  g_autoptr(Order) order = order_new(g_ptr_array_ref(known));
  for (;;) {
    g_autoptr(Verdict) verdict =
        verdict_decide(series_under(records, AXIS_TOOLKIT, order, like), FALSE, input.bad, NULL);
    g_autoptr(NextSteps) next = bisect_next_steps(&input, verdict);
    if (next->ending != SEARCH_END_NONE)
      return next->ending != SEARCH_END_ANSWERED || verdict->status == STATUS_INCONCLUSIVE
                 ? UNDECIDED
             : is_right(world, verdict) ? RIGHT
                                        : WRONG;
    for (guint i = 0; i < next->steps->len; i++) {
      const Step *step = &g_array_index(next->steps, Step, i);
      take_step(world, step, records->pdata[index_of(step->version)],
                &candidates[index_of(step->version)]);
    }
  }
}

typedef struct {
  int results[3];
  double trials, versions; // means
} Score;

static Score simulate(int length, double rate, double skipped, double stray) {
  g_autoptr(GRand) random = g_rand_new_with_seed(5);
  g_autofree char *last = g_strdup_printf("%d", length - 1);
  Score score = {0};
  for (int run = 0; run < runs; run++) {
    World world = {.length = length, .rate = rate, .stray = stray, .random = random};
    const int first_bad = g_rand_int_range(random, 1, length);
    for (int i = 0; i < length; i++) {
      world.bad[i] = i >= first_bad;
      world.skips[i] = i && i + 1 < length && g_rand_double(random) < skipped;
    }
    score.results[bisect(&world, (SearchInput){.good = "0", .bad = last, .width = 1})]++;
    score.trials += (double)world.trials / runs;
    score.versions += (double)world.versions / runs;
  }
  g_test_message("%3d versions, rate %.2f, skipped %.1f, stray %.3f: %d wrong, %d undecided; %.0f "
                 "trials on %.1f versions, cost %.0f",
                 length, rate, skipped, stray, score.results[WRONG], score.results[UNDECIDED],
                 score.trials, score.versions, score.trials + VERSION_COST * score.versions);
  return score;
}

static void bounded_searches(void) {
  static const double rates[] = {1, 0.5, 0.2, 0.05};
  // A little under what git_bayesect costs on 64 versions, and under half of that when flaky.
  static const double allowed[] = {766, 1657 / 2.0, 2664 / 2.0, 4230 / 2.0};
  static const double troubles[][2] = {{0, 0}, {0.1, 0}, {0, 0.001}};
  int all = 0, missed = 0;
  for (int length = 64; length <= MOST_VERSIONS; length *= 4) {
    for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
      for (size_t t = 0; t < G_N_ELEMENTS(troubles); t++) {
        const Score score = simulate(length, rates[r], troubles[t][0], troubles[t][1]);
        all += runs;
        missed += runs - score.results[RIGHT];
        if (length == 64 && !t && score.trials + VERSION_COST * score.versions > allowed[r])
          g_test_fail();
      }
    }
  }
  g_assert_cmpint(missed, <=, all / 100);
}

// With no bounds, every window is found where all versions are tried, however many go at once.
static void unbounded_searches(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(6);
  for (guint run = 0; run < 100; run++) {
    World world = {.length = g_rand_int_range(random, 1, 30), .rate = 1, .random = random};
    for (int i = 0; i < world.length; i++) {
      world.bad[i] = i && g_rand_double(random) > 0.15 ? world.bad[i - 1] : g_rand_boolean(random);
      world.skips[i] = i && g_rand_double(random) < 0.1;
    }
    g_assert_cmpint(bisect(&world, (SearchInput){.every = TRUE, .width = 1 + run % 8}), ==, RIGHT);
  }
}

// On a long axis whose ends agree, a window of a fiftieth is found without trying half of it.
static void a_window_between_ends_that_agree(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (guint run = 0; run < 10; run++) {
    World world = {.length = MOST_VERSIONS, .rate = 1, .random = random};
    const int first = g_rand_int_range(random, 1, MOST_VERSIONS - 6);
    for (int i = first; i < first + 5; i++)
      world.bad[i] = TRUE;
    g_assert_cmpint(bisect(&world, (SearchInput){.width = 1 + run % 4}), ==, RIGHT);
    g_assert_cmpint(world.versions, <, MOST_VERSIONS / 2);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  if (argc > 1)
    runs = index_of(argv[1]);
  g_test_add_func("/bisect/bounded", bounded_searches);
  g_test_add_func("/bisect/unbounded", unbounded_searches);
  g_test_add_func("/bisect/window", a_window_between_ends_that_agree);
  return g_test_run();
}
