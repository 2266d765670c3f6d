#include "engine/drivers.h"

#include "base/progress.h"
#include "base/stop.h"
#include "catalog/driver_set.h"

#include <string.h>

struct Drivers {
  const Site *site;
  const char *scratch;
  Executor *system;
  Executor *awake;  // the only one that may have a worker
  GHashTable *sets; // directory -> Executor
};

Drivers *drivers_new(const Site *site, const char *scratch) {
  Executor *system = executor_start(site, scratch, NULL);
  Drivers *drivers = g_new0(Drivers, 1);
  *drivers = (Drivers){.site = site,
                       .scratch = scratch,
                       .system = system,
                       .awake = system,
                       .sets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                     (GDestroyNotify)executor_free)};
  return drivers;
}

void drivers_free(Drivers *drivers) {
  if (!drivers)
    return;
  g_hash_table_unref(drivers->sets);
  executor_free(drivers->system);
  g_free(drivers);
}

Executor *drivers_system(const Drivers *drivers) { return drivers->system; }

void drivers_rest(const Drivers *drivers) { executor_rest(drivers->awake); }

static Executor *executor_of(Drivers *drivers, const Install *set) {
  Executor *executor =
      set ? g_hash_table_lookup(drivers->sets, driver_set_dir(set)) : drivers->system;
  if (executor)
    return executor;
  executor_rest(drivers->awake);
  drivers->awake = executor_start(drivers->site, drivers->scratch, driver_set_dir(set));
  g_hash_table_insert(drivers->sets, g_strdup(driver_set_dir(set)), drivers->awake);
  return drivers->awake;
}

Trial *drivers_refusal(Drivers *drivers, const Install *set) {
  if (!set)
    return NULL; // the worker judges the system's driver job by job: some need no GPU
  const Machine *machine = executor_machine(executor_of(drivers, set));
  g_autoptr(Trial) trial = trial_new(STAGE_RUN);
  if (*machine->driver && strcmp(machine->driver, set->version) != 0)
    trial_set_aside(trial, OUTCOME_ERROR, "driver %s was asked for, but %s was loaded; check %s",
                    set->version, machine->driver_file, set->prefix);
  else if (machine->state == GPU_UNUSABLE)
    trial_set_aside(trial, OUTCOME_SKIP, "driver %s cannot be used: %s", machine->driver_build,
                    machine->problem);
  else if (machine->state != GPU_READY)
    trial_set_aside(trial, OUTCOME_ERROR, "driver %s did not start: %s", set->version,
                    machine->problem);
  if (*machine->driver_file)
    json_array_append_new(trial->loaded, json_text(machine->driver_file));
  return trial->outcome == OUTCOME_PASS ? NULL : g_steal_pointer(&trial);
}

void drivers_stamp(Drivers *drivers, const Install *set, Cell *cell) {
  // A set that does not start cannot name the GPU, so the system's driver does.
  machine_stamp(executor_machine(drivers->system), cell);
  if (set)
    machine_stamp_set(executor_machine(executor_of(drivers, set)), set->version, cell);
}

void drivers_run(Drivers *drivers, const Install *set, const json_t *manifest, TrialSink sink,
                 gpointer data) {
  g_autoptr(Trial) refusal = drivers_refusal(drivers, set);
  if (refusal) {
    if (refusal->outcome == OUTCOME_SKIP) // a matrix shows only the mark
      progress_say("cubisect: %s", refusal->reason);
    for (size_t i = 0; i < json_array_size(json_object_get(manifest, "jobs")); i++) {
      g_autoptr(Trial) trial = drivers_refusal(drivers, set);
      if (!stop_requested())
        sink(i, trial, data);
    }
    return;
  }
  Executor *executor = executor_of(drivers, set);
  if (executor != drivers->awake)
    executor_rest(drivers->awake);
  drivers->awake = executor;
  executor_run(executor, manifest, sink, data);
}
