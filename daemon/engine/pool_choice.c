#include "engine/pool_choice.h"

#include "base/stop.h"

gboolean pool_choose(TrialRunner *runner, guint number) {
  if (number && (runner->packing || stop_requested()))
    return FALSE;
  if (number == 1 && runner->pools->len == 1 && !((GpuPool *)runner->pools->pdata[0])->home)
    gpu_pool_add_models(runner->pools, executor_machine(runner->executor));
  if (number >= runner->pools->len)
    return FALSE;
  if (number == runner->visited->len)
    g_ptr_array_add(runner->visited,
                    drivers_new(runner->pools->pdata[number], runner->scratch->path));
  if (runner->drivers && runner->drivers != runner->visited->pdata[number])
    drivers_rest(runner->drivers);
  runner->drivers = runner->visited->pdata[number];
  runner->executor = drivers_system(runner->drivers);
  return TRUE;
}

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
  for (guint i = 0; i < runner->visited->len || pool_choose(runner, i); i++) {
    const int score =
        likeness(executor_machine(drivers_system(runner->visited->pdata[i])), conditions);
    best = score > most ? i : best;
    most = MAX(most, score);
  }
  pool_choose(runner, best);
  return most > 0;
}
