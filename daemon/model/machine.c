#include "model/machine.h"

#define COMPAT_MARK ", from a compatibility set" // this text is stored

static const char *const state_names[] = {"absent", "ready", "unusable", "faulty", NULL};

json_t *machine_to_json(const Machine *machine) {
  return json_pack("{ss so so si so so so so}", "state", state_names[machine->state], "problem",
                   json_text(machine->problem), "gpu", json_text(machine->gpu), "sm", machine->sm,
                   "driver", json_text(machine->driver), "driver_build",
                   json_text(machine->driver_build), "driver_file", json_text(machine->driver_file),
                   "models", machine->models ? json_list(machine->models) : json_array());
}

Machine *machine_from_json(const json_t *json) {
  const int state = text_index(json_get_text(json, "state"), state_names);
  return STRUCT_NEW(
      Machine, .state = state < 0 ? GPU_FAULTY : (GpuState)state,
      .problem = g_strdup(json_get_text(json, "problem")),
      .gpu = g_strdup(json_get_text(json, "gpu")), .sm = (int)json_get_integer(json, "sm"),
      .models = json_get_list(json, "models"), .driver = g_strdup(json_get_text(json, "driver")),
      .driver_build = g_strdup(json_get_text(json, "driver_build")),
      .driver_file = g_strdup(json_get_text(json, "driver_file")));
}

Machine *machine_copy(const Machine *machine) {
  g_autoptr(json_t) json = machine_to_json(machine);
  return machine_from_json(json);
}

Machine *machine_without_gpu(GpuState state, const char *problem) {
  return machine_copy(&(Machine){.state = state, .problem = (char *)problem});
}

void machine_free(Machine *machine) {
  if (!machine)
    return;
  g_ptr_array_unref(machine->models);
  FREE_ALL(machine->problem, machine->gpu, machine->driver, machine->driver_build,
           machine->driver_file, machine);
}

gboolean machine_alike(const Machine *a, const Machine *b) {
  return !strcmp(a->gpu, b->gpu) && !strcmp(a->driver_build, b->driver_build);
}

char *machine_devices(const Machine *machine, guint first) {
  g_autoptr(GPtrArray) given = list_split(g_getenv("CUDA_VISIBLE_DEVICES"), ", ");
  g_autoptr(GPtrArray) names = list_new();
  for (guint i = 0; i < machine->models->len; i++)
    g_ptr_array_insert(names, i == first ? 0 : -1,
                       i < given->len ? g_strdup(given->pdata[i]) : g_strdup_printf("%u", i));
  return list_join(names, ",");
}

void machine_stamp(const Machine *machine, Cell *cell) {
  if (machine->state != GPU_READY)
    return;
  g_free(cell->gpu);
  cell->gpu = g_strdup(machine->gpu);
  cell_pin(cell, AXIS_DRIVER, machine->driver, machine->driver_build);
}

void machine_stamp_compat(const Machine *machine, const char *asked, Cell *cell) {
  machine_stamp(machine, cell);
  const gboolean loaded = *machine->driver != '\0';
  g_autofree char *build = g_strconcat(loaded ? machine->driver_build : asked, COMPAT_MARK, NULL);
  cell_pin(cell, AXIS_DRIVER, loaded ? machine->driver : asked, build);
}

gboolean machine_used_compat(const Cell *cell) {
  return g_str_has_suffix(json_get_text(cell->builds, AXIS_DRIVER), COMPAT_MARK);
}
