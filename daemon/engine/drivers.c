#include "engine/drivers.h"

#include "base/progress.h"
#include "base/stop.h"
#include "catalog/compat_driver.h"

struct Drivers {
  const GpuPool *pool;
  const char *scratch;
  Executor *system;
  Executor *awake;     // the only one that may have a worker
  GHashTable *compats; // directory -> Executor
};

Drivers *drivers_new(const GpuPool *pool, const char *scratch) {
  Executor *system = executor_start(pool, scratch, NULL);
  return STRUCT_NEW(Drivers, .pool = pool, .scratch = scratch, .system = system, .awake = system,
                    .compats = TABLE_OF(executor_free));
}

void drivers_free(Drivers *drivers) {
  if (!drivers)
    return;
  g_hash_table_unref(drivers->compats);
  executor_free(drivers->system);
  g_free(drivers);
}

Executor *drivers_system(const Drivers *drivers) { return drivers->system; }

void drivers_rest(const Drivers *drivers) { executor_rest(drivers->awake); }

static Executor *executor_of(Drivers *drivers, const Install *compat) {
  Executor *executor =
      compat ? g_hash_table_lookup(drivers->compats, compat_driver_dir(compat)) : drivers->system;
  if (executor)
    return executor;
  executor_rest(drivers->awake);
  drivers->awake = executor_start(drivers->pool, drivers->scratch, compat_driver_dir(compat));
  g_hash_table_insert(drivers->compats, g_strdup(compat_driver_dir(compat)), drivers->awake);
  return drivers->awake;
}

Trial *drivers_refusal(Drivers *drivers, const Install *compat) {
  if (!compat)
    return NULL; // the worker judges the system's driver job by job: some need no GPU
  const Machine *machine = executor_machine(executor_of(drivers, compat));
  g_autoptr(Trial) trial = trial_new(STAGE_RUN);
  if (*machine->driver && strcmp(machine->driver, compat->version) != 0)
    trial_set_aside(trial, OUTCOME_ERROR, "driver %s was asked for, but %s was loaded; check %s",
                    compat->version, machine->driver_file, compat->prefix);
  else if (machine->state == GPU_UNUSABLE)
    trial_set_aside(trial, OUTCOME_SKIP, "driver %s cannot be used: %s", machine->driver_build,
                    machine->problem);
  else if (machine->state != GPU_READY)
    trial_set_aside(trial, OUTCOME_ERROR, "driver %s did not start: %s", compat->version,
                    machine->problem);
  if (*machine->driver_file)
    json_array_append_new(trial->loaded, json_text(machine->driver_file));
  return trial->outcome == OUTCOME_PASS ? NULL : g_steal_pointer(&trial);
}

void drivers_stamp(Drivers *drivers, const Install *compat, Cell *cell) {
  // A compat driver that does not start cannot name the GPU, so the system's driver does.
  machine_stamp(executor_machine(drivers->system), cell);
  if (compat)
    machine_stamp_compat(executor_machine(executor_of(drivers, compat)), compat->version, cell);
}

void drivers_run(Drivers *drivers, const Install *compat, Batch *batch, TrialSink sink,
                 gpointer data) {
  g_autoptr(Trial) refusal = drivers_refusal(drivers, compat);
  if (refusal) {
    if (refusal->outcome == OUTCOME_SKIP) // a matrix shows only the mark
      progress_say("cubisect: %s", refusal->reason);
    for (size_t i = 0; i < batch->jobs->len; i++) {
      g_autoptr(Trial) trial = drivers_refusal(drivers, compat);
      if (!stop_requested())
        sink(i, trial, data);
    }
    return;
  }
  Executor *executor = executor_of(drivers, compat);
  if (executor != drivers->awake)
    executor_rest(drivers->awake);
  drivers->awake = executor;
  executor_run(executor, batch, sink, data);
}
