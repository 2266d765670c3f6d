#include "results/cell_filter.h"

#include "catalog/catalog.h"
#include "catalog/releases.h"
#include "model/machine.h"
#include "model/version.h"

// Adds those of the `stored` versions that one word stands for. A prefix is all that it begins.
static void add_matching(GPtrArray *wanted, const Home *home, const char *list,
                         const GPtrArray *stored, const char *word) {
  g_autofree char *clean = version_clean(word);
  const char *prefix = releases_compiler(list, clean);
  const guint before = wanted->len;
  FOR_EACH (char, version, stored)
    if (version_within(version, prefix) || !strcmp(version, word))
      list_add(wanted, version);
  g_autoptr(GPtrArray) selected =
      wanted->len == before ? catalog_select(home, list, stored, word, "tried", NULL) : NULL;
  if (selected)
    list_extend(wanted, selected);
}

static void keep_versions(GPtrArray *cell_counts, const Home *home, const char *list,
                          const char *axis, const GPtrArray *words) {
  g_autoptr(GPtrArray) stored = list_new();
  FOR_EACH (CellCounts, counts, cell_counts)
    if (*cell_version(counts->cell, axis))
      list_add_once(stored, cell_version(counts->cell, axis));
  g_autoptr(Order) order = catalog_known(home, list);
  order_sort(order, stored);
  g_autoptr(GPtrArray) wanted = list_new();
  FOR_EACH (char, word, words)
    add_matching(wanted, home, list, stored, word);

  const gboolean is_driver = !strcmp(axis, AXIS_DRIVER);
  const gboolean wants_system = is_driver && list_has(words, "system");
  for (guint i = cell_counts->len; i-- > 0;) {
    const Cell *cell = ((CellCounts *)cell_counts->pdata[i])->cell;
    const char *version = cell_version(cell, axis);
    if (!list_has(wanted, version) && !(is_driver && !*version) &&
        !(wants_system && !machine_used_compat(cell)))
      g_ptr_array_remove_index(cell_counts, i);
  }
}

void cell_filter_at(GPtrArray *cell_counts, const Home *home, const char *toolkits, json_t *at) {
  FOR_MEMBER (axis, typed, at) {
    g_autoptr(GPtrArray) words = list_split(json_string_value(typed), ", ");
    keep_versions(cell_counts, home, axis_version_list(axis, toolkits), axis, words);
  }
}

void cell_filter_axes(GPtrArray *cell_counts, const GPtrArray *axes, const json_t *at) {
  for (guint i = cell_counts->len; i-- > 0;) {
    gboolean foreign = FALSE;
    FOR_MEMBER (axis, unused, ((CellCounts *)cell_counts->pdata[i])->cell->versions) {
      foreign |=
          strcmp(axis, AXIS_DRIVER) != 0 && !list_has(axes, axis) && !json_object_get(at, axis);
    }
    if (foreign)
      g_ptr_array_remove_index(cell_counts, i);
  }
}
