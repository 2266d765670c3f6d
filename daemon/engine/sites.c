#include "engine/sites.h"

#include "base/stop.h"

gboolean sites_visit(Bench *bench, guint number) {
  if (number && (bench->packing || stop_requested()))
    return FALSE;
  if (number == 1 && bench->sites->len == 1 && !((Site *)bench->sites->pdata[0])->home)
    site_add_models(bench->sites, executor_machine(bench->executor));
  if (number >= bench->sites->len)
    return FALSE;
  if (number == bench->visited->len)
    g_ptr_array_add(bench->visited, drivers_new(bench->sites->pdata[number], bench->scratch->path));
  if (bench->drivers && bench->drivers != bench->visited->pdata[number])
    drivers_rest(bench->drivers);
  bench->drivers = bench->visited->pdata[number];
  bench->executor = drivers_system(bench->drivers);
  return TRUE;
}

// What was only compiled has no GPU, but its target may be that of one site.
static int likeness(const Machine *machine, const json_t *held) {
  g_autofree char *arch = g_strdup_printf("sm_%d", machine->sm);
  return !*json_get_text(held, "gpu")           ? 1 + json_says(held, "arch", arch)
         : json_says(held, "gpu", machine->gpu) ? 1 + json_says(held, AXIS_DRIVER, machine->driver)
                                                : 0;
}

gboolean sites_visit_like(Bench *bench, const json_t *held) {
  guint best = 0;
  int most = 0;
  for (guint i = 0; i < bench->visited->len || sites_visit(bench, i); i++) {
    const int score = likeness(executor_machine(drivers_system(bench->visited->pdata[i])), held);
    best = score > most ? i : best;
    most = MAX(most, score);
  }
  sites_visit(bench, best);
  return most > 0;
}
