#include "results/current_builds.h"

#include "catalog/axis.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "search/cell_counts.h"

struct CurrentBuilds {
  char *mark;         // how every build starts under the present settings
  GHashTable *builds; // version -> its build
};

CurrentBuilds *current_builds_new(Catalog *catalog, const char *list) {
  const Home *home = catalog_home(catalog);
  Axis named;
  const gboolean configured = catalog_is_named(home, list) && axis_open(&named, home, list, NULL);
  CurrentBuilds *current =
      STRUCT_NEW(CurrentBuilds, .mark = configured ? axis_build_mark(&named) : g_strdup(""),
                 .builds = TABLE_OF(NULL));
  if (!strcmp(list, AXIS_DRIVER)) // its builds name the kernel module, which only running tells
    return current;
  // What is stored and yet not installed is broken, or no longer what the source has.
  g_autoptr(GPtrArray) stored = store_versions(home, list);
  FOR_EACH (char, version, stored)
    g_hash_table_insert(current->builds, g_strdup(version), "");
  FOR_EACH (Install, install, catalog_installed(catalog, list))
    g_hash_table_insert(current->builds, g_strdup(install->version), install->build);
  return current;
}

void current_builds_free(CurrentBuilds *current) {
  if (!current)
    return;
  g_hash_table_unref(current->builds);
  FREE_ALL(current->mark, current);
}

void current_builds_filter(const CurrentBuilds *current, const char *axis, GPtrArray *cell_counts) {
  for (guint i = cell_counts->len; i-- > 0;) {
    const CellCounts *counts = cell_counts->pdata[i];
    const Cell *cell = counts->cell;
    if (counts->origin !=
        CELL_OWN) // what is installed here says nothing of another machine's builds
      continue;
    const char *build = json_get_text(cell->builds, axis);
    const char *now = g_hash_table_lookup(current->builds, cell_version(cell, axis));
    if (*build && (now ? strcmp(now, build) != 0 : !g_str_has_prefix(build, current->mark)))
      g_ptr_array_remove_index(cell_counts, i);
  }
}
