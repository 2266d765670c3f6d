// Simulated trials that compute and sleep in turns, on machines under different loads.
#include "base/stopwatch.h"

enum { STEP = 1000, PAUSE = 30 * STEP, NEEDS = 1000 * STEP, CORES = 8, HISTORIES = 200 };

// What the stopwatch says of a trial that takes NEEDS on an idle machine, and gets `share` of one.
static double measure(GRand *random, int threads, double share) {
  Stopwatch watch = {0};
  Usage usage = {0};
  double done = 0, phase_end = 0;
  for (gint64 now = STEP; done < NEEDS; now += STEP) {
    if (done >= phase_end) {
      usage.runnable = g_rand_boolean(random) ? threads : 0;
      phase_end = done + g_rand_int_range(random, 50, 400) * STEP;
    }
    done += usage.runnable ? share * STEP : STEP;
    usage.cpu_seconds += share * MIN(usage.runnable, CORES) * STEP / G_USEC_PER_SEC;
    if (now % PAUSE == 0)
      stopwatch_read(&watch, &usage, CORES, now, now);
  }
  return (double)watch.spent / NEEDS;
}

static void load_is_not_counted(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(7);
  for (int i = 0; i < HISTORIES; i++) {
    const int threads = 1 << g_rand_int_range(random, 0, 6);
    const double share = 1.0 / g_rand_int_range(random, 1, 9);
    g_assert_cmpfloat_with_epsilon(measure(random, threads, share), 1, 0.15);
  }
}

static void a_paused_machine_is_not_counted(void) {
  Stopwatch watch = {0};
  stopwatch_read(&watch, &(Usage){0}, CORES, PAUSE, NEEDS);
  g_assert_cmpint(watch.spent, <, NEEDS / 10);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/stopwatch/load", load_is_not_counted);
  g_test_add_func("/stopwatch/pause", a_paused_machine_is_not_counted);
  return g_test_run();
}
