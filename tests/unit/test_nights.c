// Seeded histories of 100 nights, with outages, lasting breaks of the machine, flaky probes and
// true regressions. The verdicts, the search and the alert policy are the product's. The loop
// around them takes the steps of a nightly run, without a database or a process. An argument sets
// how many.
#include "base/list.h"
#include "search/alert_policy.h"
#include "search/bisect.h"
#include "tests/unit/simulated_trials.h"

#include <string.h>

enum { NIGHTS = 100, MOST_VERSIONS = 110, RECENT = 10, MOST_ROUNDS = 32, REVIEW_BUDGET = 500 };

typedef struct {
  GRand *random, *luck;       // for what happens, and for how each trial comes out
  double background;          // the rate at which any version fails
  double rate[MOST_VERSIONS]; // the rate at which each fails besides
  int count;                  // versions so far
  gint64 night;
  int trials_tonight;
  int broken_from, broken_until; // tonight's trials that the machine fails
  gboolean tried[MOST_VERSIONS][NIGHTS + 1];
  GPtrArray *names, *records, *changes;
  Order *order;
  int alerted; // the first bad version of tonight's regression alert, or -1
  int false_alerts, withdrawals;
} World;

static int histories = 25;

static int index_of(const char *version) { return (int)g_ascii_strtoll(version, NULL, 10); }

static void try_version(World *world, int index) {
  const int number = world->trials_tonight++;
  const gboolean fails = (number >= world->broken_from && number < world->broken_until) ||
                         g_rand_double(world->luck) < world->background ||
                         g_rand_double(world->luck) < world->rate[index];
  world->tried[index][world->night] = TRUE;
  add_trial(world->records->pdata[index],
            (Tally){.outcome = fails ? OUTCOME_FAIL : OUTCOME_PASS, .stage = STAGE_RUN, .alone = 1},
            world->night);
}

static gboolean tried_together(gpointer data, gint64 cell, gint64 other, gint64 from, gint64 to) {
  const World *world = data;
  for (gint64 night = from; night <= to; night++)
    if (world->tried[cell][night] && world->tried[other][night])
      return TRUE;
  return FALSE;
}

static Verdict *decide(World *world, int first, int last, const char *bad) {
  g_autoptr(GPtrArray) records = g_ptr_array_new();
  for (int i = first; i <= last; i++)
    g_ptr_array_add(records, world->records->pdata[i]);
  g_autoptr(Cell) like = cell_new(1);
  const TrialLookup lookup = {.tried_together = tried_together, .data = world};
  return verdict_decide(series_under(records, "lib", world->order, like), FALSE, bad, &lookup);
}

static Verdict *decide_all(World *world) { return decide(world, 0, world->count - 1, NULL); }

static void sweep(World *world, gboolean only_untried, gboolean confirm_newest) {
  const int oldest = MAX(world->count - RECENT, 0);
  for (int i = oldest; i < world->count; i++)
    if (!world->tried[i][world->night] &&
        !(only_untried && ((CellCounts *)world->records->pdata[i])->tallies->len))
      try_version(world, i);
  for (int round = 0, before = -1; round < MOST_ROUNDS && before != world->trials_tonight;
       round++) {
    before = world->trials_tonight;
    g_autoptr(Verdict) verdict = decide_all(world);
    const char *newest = confirm_newest && !round ? verdict_unconfirmed_newest(verdict) : NULL;
    for (int i = oldest; i < world->count; i++)
      if (list_has(verdict->wanted, world->names->pdata[i]) ||
          !g_strcmp0(newest, world->names->pdata[i]))
        try_version(world, i);
  }
}

static void bisect(World *world, const char *good, const char *bad) {
  const int first = good ? MIN(index_of(good), index_of(bad)) : 0;
  const int last = good ? MAX(index_of(good), index_of(bad)) : world->count - 1;
  Candidate candidates[MOST_VERSIONS];
  for (int i = first; i <= last; i++)
    candidates[i - first] = (Candidate){.version = world->names->pdata[i], .entry_cost = 10};
  const SearchInput input = {.candidates = candidates,
                             .length = (guint)(last - first + 1),
                             .good = good,
                             .bad = bad,
                             .every = last - first < 32,
                             .runs = TRUE,
                             .width = 2,
                             .least_trials = 1,
                             .budget = G_MAXINT};
  for (const int start = world->trials_tonight; world->trials_tonight - start < REVIEW_BUDGET;) {
    g_autoptr(Verdict) verdict = decide(world, first, last, bad);
    g_autoptr(NextSteps) next = bisect_next_steps(&input, verdict);
    if (!next->steps->len)
      return;
    for (guint i = 0; i < next->steps->len; i++) {
      const Step *step = &g_array_index(next->steps, Step, i);
      candidates[index_of(step->version) - first].confirmations += step->alone;
      for (int n = 0; n < step->trials; n++)
        try_version(world, index_of(step->version));
    }
  }
}

static Change *change_in(const World *world, const Verdict *verdict) {
  g_autoptr(Change) change = g_new0(Change, 1);
  change->content = g_strdup("");
  change->driver = g_strdup("");
  return alert_policy_classify(change, verdict) &&
                 alert_policy_weigh(change, verdict, world->changes)
             ? g_steal_pointer(&change)
             : NULL;
}

static void settle_edges(World *world, const Verdict *verdict) {
  FOR_EACH (Window, window, verdict->windows) {
    if (window->first_bad && list_has(verdict->unconfirmed, window->first_bad))
      bisect(world, window->last_good, window->first_bad);
    if (window->fixed_in && list_has(verdict->unconfirmed, window->last_bad))
      bisect(world, window->fixed_in, window->last_bad);
  }
}

static void look_into(World *world) {
  g_autoptr(Verdict) verdict = decide_all(world);
  g_autoptr(Change) change = change_in(world, verdict);
  if (!change || change->weight == WEIGHT_SILENT) {
    if (verdict->doubt == DOUBT_UNCONFIRMED)
      settle_edges(world, verdict);
    return;
  }
  const gboolean fix = change->kind == CHANGE_FIX;
  if (*change->by)
    bisect(world, fix ? change->by : change->after, fix ? change->after : change->by);
  else if (!fix && !verdict->outage)
    bisect(world, NULL, NULL);
  if (!*change->by && change->weight == WEIGHT_ALERT)
    sweep(world, TRUE, TRUE);
}

// Whether the versions' true state changes to `bad` after `before`, and no later than `after`.
static gboolean is_true_edge(const World *world, const char *before, const char *after,
                             gboolean bad) {
  return (world->rate[index_of(before)] > 0) != bad && (world->rate[index_of(after)] > 0) == bad;
}

static void review(World *world) {
  look_into(world);
  g_autoptr(Verdict) verdict = decide_all(world);
  Change *change = change_in(world, verdict);
  if (!change)
    return;
  g_ptr_array_insert(world->changes, 0, change);
  world->withdrawals += *change->withdraws != '\0';
  if (change->kind != CHANGE_REGRESSION || change->weight != WEIGHT_ALERT)
    return;
  world->alerted = index_of(change->by);
  world->false_alerts += !is_true_edge(world, change->after, change->by, TRUE);
}

static gboolean chance(const World *world, double probability) {
  return g_rand_double(world->random) < probability;
}

static void add_version(World *world, double failing_rate) {
  const int index = world->count++;
  const gboolean was_bad = index && world->rate[index - 1] > 0;
  const gboolean flips = index > 1 && chance(world, was_bad ? 0.15 : 0.05);
  world->rate[index] = was_bad != flips ? failing_rate : 0;
  Cell *cell = cell_new(1);
  cell->id = index;
  cell_pin(cell, "lib", world->names->pdata[index], "");
  g_ptr_array_add(world->records, cell_counts_new(cell, 1));
}

// An outage lasts a night or up to 30, and a third of them start or end in the middle of a run.
static void plan_machine(World *world, int *nights_left) {
  const gboolean was_broken = *nights_left > 0;
  if (was_broken)
    (*nights_left)--;
  else if (world->night > 1 && chance(world, 0.04))
    *nights_left = chance(world, 0.7) ? 1 : g_rand_int_range(world->random, 2, 31);
  const gboolean is_broken = *nights_left > 0;
  const int turn = was_broken != is_broken && chance(world, 1.0 / 3)
                       ? g_rand_int_range(world->random, 1, RECENT + 2)
                       : 0;
  world->broken_from = is_broken ? turn : 0;
  world->broken_until = is_broken ? G_MAXINT : turn;
}

typedef struct {
  int wrong_ends, regressions, late, late_if_flaky, false_alerts, withdrawals, trials;
} Score;

// The first version of the steady regression that the newest version is in, or -1.
static int open_regression(const World *world) {
  int first = world->count;
  while (first && world->rate[first - 1] == 1)
    first--;
  return first < world->count ? first : -1;
}

static void run_nights(World *world, double failing_rate, Score *score, guint32 seed) {
  int nights_left = 0, told = -1;
  for (world->night = 1; world->night <= NIGHTS; world->night++) {
    if (world->night > 1 && chance(world, 0.3))
      add_version(world, failing_rate);
    plan_machine(world, &nights_left);
    world->trials_tonight = 0;
    world->alerted = -1;
    for (int turn = 0; turn < 2; turn++) {
      sweep(world, !turn, FALSE);
      review(world);
    }
    score->trials += world->trials_tonight;
    const int open = open_regression(world);
    if (open < 0 || open == told || (world->broken_until && world->alerted != open))
      continue;
    told = open;
    score->regressions++;
    score->late += world->alerted != open;
    score->late_if_flaky += world->alerted != open && world->background > 0;
    if (world->alerted != open)
      g_test_message("seed %u: no alert for %d on night %d", seed, open, (int)world->night);
  }
}

static gboolean ends_wrongly(World *world) {
  g_autoptr(Verdict) verdict = decide_all(world);
  gboolean wrong = FALSE;
  FOR_EACH (Window, window, verdict->windows) {
    wrong |= window->first_bad && !is_true_edge(world, window->last_good, window->first_bad, TRUE);
    wrong |= window->fixed_in && !is_true_edge(world, window->last_bad, window->fixed_in, FALSE);
  }
  return wrong && verdict->status != STATUS_INCONCLUSIVE;
}

// A fifth of the probes fail at times on every version, and a fifth have regressions that do.
static void simulate(guint32 seed, Score *score) {
  g_autofree World *world = g_new0(World, 1);
  world->random = g_rand_new_with_seed(seed);
  world->luck = g_rand_new_with_seed(~seed);
  world->records = LIST_OF(cell_counts_free);
  world->changes = LIST_OF(change_free);
  world->names = list_new();
  for (int i = 0; i < MOST_VERSIONS; i++)
    list_addf(world->names, "%d", i);
  world->order = order_new(world->names);
  world->background = seed % 5 == 1 ? g_rand_double_range(world->random, 0.01, 0.3) : 0;
  const double failing_rate = seed % 5 == 2 ? g_rand_double_range(world->random, 0.1, 0.9) : 1;
  for (int i = g_rand_int_range(world->random, 2, 6); i > 0; i--)
    add_version(world, failing_rate);
  run_nights(world, failing_rate, score, seed);
  if (ends_wrongly(world)) {
    score->wrong_ends++;
    g_test_message("seed %u: a wrong boundary", seed);
  }
  score->false_alerts += world->false_alerts;
  score->withdrawals += world->withdrawals;
  g_ptr_array_unref(world->records);
  g_ptr_array_unref(world->changes);
  order_unref(world->order);
  g_rand_free(world->random);
  g_rand_free(world->luck);
}

static guint32 first_seed;

static void histories_end_rightly(void) {
  Score score = {0};
  for (guint32 seed = first_seed; seed < first_seed + (guint32)histories; seed++)
    simulate(seed, &score);
  g_test_message("%d histories: %d end with a wrong boundary; %d of %d steady regressions alert "
                 "late; %d false alerts, %d withdrawals; %.1f trials a night",
                 histories, score.wrong_ends, score.late, score.regressions, score.false_alerts,
                 score.withdrawals, (double)score.trials / histories / NIGHTS);
  g_assert_cmpint(score.regressions, >, 0);
  g_assert_cmpint(score.wrong_ends, <=, histories / 100);
  // When the good side fails by chance on that very night, nothing shows that a boundary is there.
  g_assert_cmpint(score.late, ==, score.late_if_flaky);
  g_assert_cmpint(score.late, <=, score.regressions / 500);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  if (argc > 1)
    histories = index_of(argv[1]);
  if (argc > 2)
    first_seed = (guint32)index_of(argv[2]);
  g_test_add_func("/nights/histories", histories_end_rightly);
  return g_test_run();
}
