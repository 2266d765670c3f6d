// The versions, and whether it is safe to go from one to another.
#include "base/error.h"
#include "base/list.h"
#include "engine/compare.h"
#include "web/grid.h"
#include "web/views.h"

#include <microhttpd.h>
#include <string.h>

static const char *axis_of(const Table *table) {
  return ((Entry *)table->entries->pdata[0])->verdict->series->axis;
}

static json_t *list_json(const Table *table) {
  g_autoptr(json_t) counts = json_object();
  json_t *versions = json_array();
  FOR_EACH (char, version, table->versions) {
    json_t *item = json_pack("{ss s{} si}", "version", version, "marks", "first_bad", 0);
    json_object_set(counts, version, item);
    json_array_append_new(versions, item);
  }
  FOR_EACH (Entry, entry, table->entries) {
    FOR_EACH (Reading, reading, entry->verdict->readings) {
      json_t *item = json_object_get(counts, reading->version);
      json_count(json_object_get(item, "marks"), matrix_mark(reading)->name, 1);
      json_count(item, "first_bad", matrix_is_first_bad(entry->verdict, reading->version));
    }
  }
  return json_pack("{ss ss so}", "list", table->list, "axis", axis_of(table), "versions", versions);
}

// Any probe may have been tried along the drivers, without saying that it uses them.
static GPtrArray *entries_along(Visit *visit, const char *axis, GError **error) {
  if (!visit_board(visit, error))
    return NULL;
  g_autoptr(GPtrArray) repeated = list_new();
  return !strcmp(axis, AXIS_DRIVER)
             ? board_all(visit->db, visit->site->home,
                         &(BoardQuery){.probes_dir = visit->site->probes_dir, .axis = AXIS_DRIVER},
                         repeated, error)
             : g_ptr_array_ref(visit->entries);
}

json_t *versions_json(Visit *visit, GError **error) {
  g_autoptr(GPtrArray) driven = entries_along(visit, AXIS_DRIVER, error);
  if (!driven)
    return NULL;
  json_t *lists = json_array();
  g_autoptr(GPtrArray) tables = matrix_tables(visit->entries);
  g_autoptr(GPtrArray) drivers = matrix_tables(driven);
  FOR_EACH (Table, table, tables)
    if (table->versions->len && strcmp(table->list, AXIS_DRIVER) != 0)
      json_array_append_new(lists, list_json(table));
  FOR_EACH (Table, table, drivers)
    if (table->versions->len > 1)
      json_array_append_new(lists, list_json(table));
  return json_pack("{so}", "lists", lists);
}

// Where `version` stands among its axis's versions, or NULL when nothing was tried on it.
static json_t *place_of(const GPtrArray *entries, const char *axis, const char *version) {
  g_autoptr(GPtrArray) tables = matrix_tables(entries);
  g_autoptr(json_t) choices = json_object();
  const GPtrArray *own = NULL;
  guint at = 0;
  FOR_EACH (Table, table, tables) {
    if (strcmp(axis_of(table), axis) != 0)
      continue;
    json_object_set_new(choices, table->list, json_list(table->versions));
    if (!own && g_ptr_array_find_with_equal_func(table->versions, version, g_str_equal, &at))
      own = table->versions;
  }
  return own ? json_pack("{ss ss ss? ss? ss sO}", "axis", axis, "version", version, "previous",
                         at ? own->pdata[at - 1] : NULL, "next",
                         at + 1 < own->len ? own->pdata[at + 1] : NULL, "newest",
                         own->pdata[own->len - 1], "choices", choices)
             : NULL;
}

json_t *upgrade_json(Visit *visit, GError **error) {
  const char *axis = visit->names[0], *version = visit->names[1];
  g_autoptr(GPtrArray) entries = entries_along(visit, axis, error);
  if (!entries)
    return NULL;
  g_autoptr(json_t) upgrade = place_of(entries, axis, version);
  const char *from = visit_param(visit, "from");
  from = *from ? from : json_get_text(upgrade, "previous");
  json_t *comparison = NULL;
  if (upgrade)
    comparison = *from ? compare_versions(visit->site->home, entries, axis, from, version, error)
                       : json_null();
  else
    error_set(error, "nothing has been tried on %s %s; the page of versions lists those that have",
              axis, version);
  if (!comparison) {
    visit->refusal = MHD_HTTP_NOT_FOUND;
    return NULL;
  }
  if (*from)
    compare_add_problems(comparison, visit->problems);
  json_object_set_new(upgrade, "from", json_text_or_null(from));
  json_object_set_new(upgrade, "comparison", comparison);
  return g_steal_pointer(&upgrade);
}
