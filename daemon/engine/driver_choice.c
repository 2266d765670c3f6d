#include "engine/driver_choice.h"

#include "model/version.h"

#define SYSTEM_WORD "system"

// The system's driver stands in for a compat driver of its own version.
static GPtrArray *all_drivers(Catalog *catalog, const char *own) {
  GPtrArray *all = g_ptr_array_new();
  gint older = 0;
  FOR_EACH (Install, compat, catalog_installed(catalog, AXIS_DRIVER)) {
    if (strcmp(compat->version, own) != 0)
      g_ptr_array_add(all, compat);
    older += *own && version_compare(compat->version, own) < 0;
  }
  g_ptr_array_insert(all, older, NULL);
  return all;
}

static gboolean keep_typed(GPtrArray *choices, const Home *home, const char *own, const char *typed,
                           GError **error) {
  g_autoptr(GPtrArray) versions = list_new();
  FOR_EACH (Install, compat, choices)
    if (compat || *own)
      list_add(versions, compat ? compat->version : own);
  g_autofree char *numbers = text_replace(typed, SYSTEM_WORD, *own ? own : SYSTEM_WORD);
  g_autoptr(GPtrArray) wanted =
      catalog_select(home, AXIS_DRIVER, versions, numbers, "installed", error);
  for (guint i = wanted ? choices->len : 0; i-- > 0;) {
    const Install *compat = choices->pdata[i];
    if (!list_has(wanted, compat ? compat->version : own))
      g_ptr_array_remove_index(choices, i);
  }
  return wanted != NULL;
}

GPtrArray *driver_choices(Catalog *catalog, const Machine *system, const char *typed,
                          gboolean packing, GError **error) {
  if (typed && !g_ascii_strcasecmp(typed, SYSTEM_WORD))
    return driver_only_system();
  const char *own = system->state == GPU_READY ? system->driver : "";
  g_autoptr(GPtrArray) choices = all_drivers(catalog, own);
  const gboolean chosen =
      packing ? (!typed && choices->len == 1) || driver_refuse_pack(error)
              : !typed || keep_typed(choices, catalog_home(catalog), own, typed, error);
  return chosen ? g_steal_pointer(&choices) : NULL;
}

GPtrArray *driver_only_system(void) {
  GPtrArray *choices = g_ptr_array_new();
  g_ptr_array_add(choices, NULL);
  return choices;
}

Install *driver_fixed(const GPtrArray *choices) {
  return g_ptr_array_find((GPtrArray *)choices, NULL, NULL) ? NULL
                                                            : choices->pdata[choices->len - 1];
}

gboolean driver_refuse_pack(GError **error) {
  return error_set(error,
                   "a pack carries no driver; to compare drivers run cubisect on the GPU "
                   "machine, or sweep with --at driver=" SYSTEM_WORD " to use that machine's own");
}
