#include "engine/pool_choice.h"

// What was only compiled has no GPU, but its target may be that of one pool.
static int likeness(const Machine *machine, const json_t *conditions) {
  g_autofree char *arch = g_strdup_printf("sm_%d", machine->sm);
  if (!*json_get_text(conditions, "gpu"))
    return 1 + json_says(conditions, "arch", arch);
  if (!json_says(conditions, "gpu", machine->gpu))
    return 0;
  return 1 + json_says(conditions, AXIS_DRIVER, machine->driver);
}

gboolean pool_choose_like(TrialRunner *runner, const json_t *conditions) {
  guint best = 0;
  int most = 0;
  for (guint i = 0; i < runner->visited->len || trial_runner_use_pool(runner, i); i++) {
    const int score =
        likeness(executor_machine(drivers_system(runner->visited->pdata[i])), conditions);
    best = score > most ? i : best;
    most = MAX(most, score);
  }
  trial_runner_use_pool(runner, best);
  return most > 0;
}
