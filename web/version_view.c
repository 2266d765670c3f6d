// The versions, and whether it is safe to go from one to another.
#include "explain/known.h"
#include "results/compare.h"
#include "web/grid.h"
#include "web/views.h"

#include <microhttpd.h>

static const char *axis_of(const Table *table) {
  return ((ProbeVerdict *)table->answers->pdata[0])->verdict->series->axis;
}

static json_t *list_json(const Table *table) {
  g_autoptr(json_t) counts = json_object();
  json_t *versions = json_array();
  FOR_EACH (char, version, table->versions) {
    json_t *item = json_pack("{ss s{} si}", "version", version, "marks", "first_bad", 0);
    json_object_set(counts, version, item);
    json_array_append_new(versions, item);
  }
  FOR_EACH (ProbeVerdict, tested, table->answers) {
    FOR_EACH (VersionResult, result, tested->verdict->results) {
      json_t *item = json_object_get(counts, result->version);
      json_count(json_object_get(item, "marks"), matrix_mark(result)->name, 1);
      json_count(item, "first_bad", matrix_is_first_bad(tested->verdict, result->version));
    }
  }
  return json_pack("{ss ss so}", "list", table->list, "axis", axis_of(table), "versions", versions);
}

// Any probe may have been tried along the drivers, without saying that it uses them.
static GPtrArray *verdicts_along(Request *request, const char *axis, GError **error) {
  if (!request_verdicts(request, error))
    return NULL;
  if (strcmp(axis, AXIS_DRIVER) != 0)
    return g_ptr_array_ref(request->verdicts);
  g_autoptr(GPtrArray) problems = list_new(); // the request has the same ones already
  const VerdictQuery query = {.probes_dir = request->site->probes_dir, .axis = AXIS_DRIVER};
  return verdict_query_all(request->db, request->site->home, &query, problems, error);
}

json_t *versions_json(Request *request, GError **error) {
  g_autoptr(GPtrArray) along_drivers = verdicts_along(request, AXIS_DRIVER, error);
  if (!along_drivers)
    return NULL;
  json_t *lists = json_array();
  g_autoptr(GPtrArray) tables = matrix_tables(request->verdicts);
  g_autoptr(GPtrArray) drivers = matrix_tables(along_drivers);
  FOR_EACH (Table, table, tables)
    if (table->versions->len && strcmp(table->list, AXIS_DRIVER) != 0)
      json_array_append_new(lists, list_json(table));
  FOR_EACH (Table, table, drivers)
    if (table->versions->len > 1)
      json_array_append_new(lists, list_json(table));
  return json_pack("{so}", "lists", lists);
}

// The versions beside `version` on its axis, or NULL when nothing was tried on it.
static json_t *neighbours_json(const GPtrArray *verdicts, const char *axis, const char *version) {
  g_autoptr(GPtrArray) tables = matrix_tables(verdicts);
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

json_t *version_view_json(Request *request, GError **error) {
  const char *axis = request->names[0], *version = request->names[1];
  g_autoptr(GPtrArray) verdicts = verdicts_along(request, axis, error);
  if (!verdicts)
    return NULL;
  g_autoptr(json_t) upgrade = neighbours_json(verdicts, axis, version);
  const char *from = request_param(request, "from");
  from = *from ? from : json_get_text(upgrade, "previous");
  json_t *comparison = NULL;
  if (upgrade)
    comparison = *from ? compare_versions(request->site->home, verdicts, axis, from, version, error)
                       : json_null();
  else
    error_set(error, "nothing has been tried on %s %s; the page of versions lists those that have",
              axis, version);
  if (!comparison) {
    request->refusal = MHD_HTTP_NOT_FOUND;
    return NULL;
  }
  if (*from) {
    const GPtrArray *all = strcmp(axis, AXIS_TOOLKIT) ? NULL : request_known(request, NULL);
    json_t *known = all ? known_between(all, from, version) : NULL;
    json_object_set_new(comparison, "known", known ? known : json_null());
    compare_add_problems(comparison, request->problems);
  }
  json_object_set_new(upgrade, "from", json_text_or_null(from));
  json_object_set_new(upgrade, "comparison", comparison);
  return g_steal_pointer(&upgrade);
}
