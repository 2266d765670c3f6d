#include "engine/current.h"

#include "base/list.h"
#include "catalog/axis.h"
#include "catalog/releases.h"
#include "catalog/store.h"
#include "search/record.h"

#include <string.h>

void current_keep(Catalog *catalog, const char *list, const char *axis, GPtrArray *records) {
  if (!strcmp(list, AXIS_DRIVER)) // its builds name the kernel module, which only running tells
    return;
  const Home *home = catalog_home(catalog);
  Axis named;
  const gboolean configured = !releases_cover(list) && axis_open(&named, home, list, NULL);
  g_autofree char *mark = configured ? axis_build_mark(&named) : g_strdup("");
  g_autoptr(GHashTable) builds = g_hash_table_new(g_str_hash, g_str_equal);
  // What is stored and yet not installed is broken, or no longer what the source has.
  g_autoptr(GPtrArray) stored = store_versions(home, list);
  FOR_EACH (char, version, stored)
    g_hash_table_insert(builds, version, "");
  FOR_EACH (Install, install, catalog_installed(catalog, list))
    g_hash_table_insert(builds, install->version, install->build);
  for (guint i = records->len; i-- > 0;) {
    const Cell *cell = ((Record *)records->pdata[i])->cell;
    const char *build = json_get_text(cell->builds, axis);
    const char *now = g_hash_table_lookup(builds, cell_version(cell, axis));
    if (*build && (now ? strcmp(now, build) != 0 : !g_str_has_prefix(build, mark)))
      g_ptr_array_remove_index(records, i);
  }
}
