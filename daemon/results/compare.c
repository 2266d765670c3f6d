#include "results/compare.h"

#include "catalog/releases.h"
#include "model/version.h"
#include "results/matrix.h"
#include "search/upgrade.h"
#include "search/verdict_text.h"

static const char *const effect_members[] = {[EFFECT_BREAKS] = "breaks",
                                             [EFFECT_FIXES] = "fixes",
                                             [EFFECT_STILL_FAILS] = "still_fails",
                                             [EFFECT_UNKNOWN] = "unknown"};

// What the two words stand for in one list. A version is NULL where the list has none such.
typedef struct {
  const Table *table;
  const char *axis;
  const char *typed[2];
  char *versions[2];
} Pair;

static void pair_free(Pair *pair) { FREE_ALL(pair->versions[0], pair->versions[1], pair); }

static const Series *series_of(const Table *table) {
  return ((ProbeVerdict *)table->answers->pdata[0])->verdict->series;
}

static char *select_one(const Home *home, const char *list, const GPtrArray *versions,
                        const char *typed) {
  if (list_has(versions, typed))
    return g_strdup(typed);
  g_autoptr(GPtrArray) chosen = catalog_select(home, list, versions, typed, "", NULL);
  return chosen && chosen->len == 1 ? g_strdup(chosen->pdata[0]) : NULL;
}

// Only a prefix such as 12.4 leaves a choice, which goes to the newest version that was tried. A
// word for one version stands for that one, tried or not.
static char *resolve(const Home *home, const Table *table, const char *typed) {
  const Order *order = series_of(table)->order;
  if (order_has(order, typed))
    return g_strdup(typed);
  g_autoptr(GPtrArray) all = list_copy(order->versions);
  FOR_EACH (char, version, table->versions)
    if (!order_has(order, version))
      list_add(all, version);
  order_sort(order, all);
  g_autofree char *clean = version_clean(typed);
  g_autofree char *named = select_one(home, table->list, all, typed);
  if (!named)
    return NULL;
  const gboolean is_prefix = strcmp(named, clean) != 0 && version_within(named, clean);
  char *tried = is_prefix ? select_one(home, table->list, table->versions, typed) : NULL;
  return tried ? tried : g_steal_pointer(&named);
}

static GPtrArray *pairs_of(const Home *home, const GPtrArray *tables, const char *axis,
                           const char *from, const char *to) {
  GPtrArray *pairs = LIST_OF(pair_free);
  FOR_EACH (Table, table, tables) {
    if (axis && strcmp(axis, series_of(table)->axis) != 0 && strcmp(axis, table->list) != 0)
      continue;
    g_ptr_array_add(
        pairs, STRUCT_NEW(Pair, .table = table, .axis = series_of(table)->axis, .typed = {from, to},
                          .versions = {resolve(home, table, from), resolve(home, table, to)}));
  }
  return pairs;
}

// Whether a list of `axis`, or for NULL of any, has one of the two versions.
static gboolean has_side(const GPtrArray *pairs, const char *axis, int side) {
  FOR_EACH (Pair, pair, pairs)
    if (pair->versions[side] && (!axis || !strcmp(pair->axis, axis)))
      return TRUE;
  return FALSE;
}

// The one axis that has both versions. The caller frees it.
static char *choose_axis(const GPtrArray *pairs, const char *from, const char *to, GError **error) {
  g_autoptr(GPtrArray) axes = list_new();
  FOR_EACH (Pair, pair, pairs)
    if (has_side(pairs, pair->axis, 0) && has_side(pairs, pair->axis, 1))
      list_add_once(axes, pair->axis);
  g_autofree char *names = list_join(axes, ", ");
  if (axes->len == 1)
    return g_steal_pointer(&names);
  if (axes->len)
    error_set(error, "several axes have '%s' and '%s'; name one with --axis: %s", from, to, names);
  else if (has_side(pairs, NULL, 0) && has_side(pairs, NULL, 1))
    error_set(error, "'%s' and '%s' are on different axes; name two versions of one", from, to);
  else
    error_set(error,
              "'%s' does not name one known version; `cubisect list` shows the installed ones",
              has_side(pairs, NULL, 0) ? to : from);
  return NULL;
}

static void add_item(json_t *comparison, const Pair *pair, const ProbeVerdict *answer) {
  const char *from = pair->versions[0], *to = pair->versions[1];
  g_autofree char *reason = NULL;
  Effect effect = EFFECT_UNKNOWN;
  if (from && to)
    effect = upgrade_effect(answer->verdict, from, to, &reason);
  else
    reason =
        g_strdup_printf("no %s version is known as %s", answer->list, pair->typed[from ? 1 : 0]);
  if (effect == EFFECT_STILL_PASSES) {
    json_count(comparison, "still_passes", 1);
    return;
  }
  g_autofree char *conditions = verdict_text_conditions(answer->verdict);
  json_array_append_new(
      json_object_get(comparison, effect_members[effect]),
      json_pack("{so so so so so so so so so so}", "path", json_text(answer->path), "conditions",
                json_text_or_null(conditions), "probe", json_text(answer->probe), "variant",
                json_text(answer->variant), "title", json_text_or_null(answer->title), "list",
                json_text(answer->list), "held",
                json_deep_copy(answer->verdict->series->conditions), "from", json_text(from), "to",
                json_text(to), "reason", json_text(reason)));
}

static void conclude(json_t *comparison) {
  const struct {
    size_t count;
    const char *one, *several;
  } parts[] = {{json_get_length(comparison, "breaks"), "breaks", "break"},
               {json_get_length(comparison, "fixes"), "is fixed", "are fixed"},
               {json_get_length(comparison, "still_fails"), "still fails", "still fail"},
               {(size_t)json_get_integer(comparison, "still_passes"), "still passes", "still pass"},
               {json_get_length(comparison, "unknown"), "is unknown", "are unknown"},
               {json_get_length(comparison, "problems"), "is malformed", "are malformed"}};
  g_autoptr(GPtrArray) counts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
    if (parts[i].count)
      list_addf(counts, "%zu %s", parts[i].count,
                parts[i].count == 1 ? parts[i].one : parts[i].several);
  const gboolean breaks = json_get_length(comparison, "breaks") > 0;
  // A probe that fails on both versions would fail on the new one whatever else it broke.
  const gboolean unsure = !counts->len || json_get_length(comparison, "unknown") ||
                          json_get_length(comparison, "problems") ||
                          json_get_length(comparison, "still_fails");
  const char *answer = "Safe, as far as these probes go";
  json_t *safe = json_true();
  if (breaks) {
    answer = "Not safe";
    safe = json_false();
  } else if (unsure) {
    answer = "Cannot tell";
    safe = json_null();
  }
  g_autofree char *joined = list_join(counts, ", ");
  g_autofree char *summary =
      g_strdup_printf("%s: %s.", answer, counts->len ? joined : "there are no probes of your own");
  json_object_set_new(comparison, "safe", safe);
  json_object_set_new(comparison, "summary", json_text(summary));
}

static json_t *comparison_new(const char *axis) {
  return json_pack("{so sn sn s[] s[] s[] s[] s[] si s[]}", "axis", json_text(axis), "safe",
                   "summary", "lists", "breaks", "fixes", "still_fails", "unknown", "still_passes",
                   0, "problems");
}

json_t *compare_without_probes(void) { return comparison_new(AXIS_TOOLKIT); }

json_t *compare_versions(const Home *home, const GPtrArray *answers, const char *axis,
                         const char *from, const char *to, GError **error) {
  g_autoptr(GPtrArray) tables = matrix_tables(answers);
  g_autoptr(GPtrArray) pairs = pairs_of(home, tables, axis, from, to);
  if (!pairs->len && axis)
    error_set(error, "no probe uses an axis '%s'; `cubisect list probes` shows the probes", axis);
  else if (!pairs->len)
    error_set(error, "there are no probes to compare; add --probes DIR");
  g_autofree char *chosen = pairs->len ? choose_axis(pairs, from, to, error) : NULL;
  if (!chosen)
    return NULL;
  json_t *comparison = comparison_new(chosen);
  FOR_EACH (Pair, pair, pairs) {
    if (strcmp(pair->axis, chosen) != 0)
      continue;
    json_array_append_new(json_object_get(comparison, "lists"),
                          json_pack("{so so so}", "list", json_text(pair->table->list), "from",
                                    json_text(pair->versions[0]), "to",
                                    json_text(pair->versions[1])));
    FOR_EACH (ProbeVerdict, answer, pair->table->answers)
      add_item(comparison, pair, answer);
  }
  conclude(comparison);
  return comparison;
}

void compare_add_problems(json_t *comparison, const GPtrArray *problems) {
  json_object_set_new(comparison, "problems", json_list(problems));
  conclude(comparison);
}
