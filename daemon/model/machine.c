#include "model/machine.h"

#include "base/text.h"

static const char *const state_names[] = {"absent", "ready", "unusable", "faulty", NULL};

json_t *machine_to_json(const Machine *machine) {
  return json_pack("{ss so so si so so so}", "state", state_names[machine->state], "problem",
                   json_text(machine->problem), "gpu", json_text(machine->gpu), "sm", machine->sm,
                   "driver", json_text(machine->driver), "driver_build",
                   json_text(machine->driver_build), "driver_file",
                   json_text(machine->driver_file));
}

Machine *machine_from_json(const json_t *json) {
  const int state = text_index(json_get_text(json, "state"), state_names);
  Machine *machine = g_new0(Machine, 1);
  *machine = (Machine){.state = state < 0 ? GPU_FAULTY : (GpuState)state,
                       .problem = g_strdup(json_get_text(json, "problem")),
                       .gpu = g_strdup(json_get_text(json, "gpu")),
                       .sm = (int)json_get_integer(json, "sm"),
                       .driver = g_strdup(json_get_text(json, "driver")),
                       .driver_build = g_strdup(json_get_text(json, "driver_build")),
                       .driver_file = g_strdup(json_get_text(json, "driver_file"))};
  return machine;
}

Machine *machine_without_gpu(GpuState state, const char *problem) {
  g_autoptr(json_t) json = machine_to_json(&(Machine){.state = state, .problem = (char *)problem});
  return machine_from_json(json);
}

void machine_free(Machine *machine) {
  if (!machine)
    return;
  g_free(machine->problem);
  g_free(machine->gpu);
  g_free(machine->driver);
  g_free(machine->driver_build);
  g_free(machine->driver_file);
  g_free(machine);
}

void machine_stamp(const Machine *machine, Cell *cell) {
  if (machine->state != GPU_READY)
    return;
  g_free(cell->gpu);
  cell->gpu = g_strdup(machine->gpu);
  cell_pin(cell, AXIS_DRIVER, machine->driver, machine->driver_build);
}
