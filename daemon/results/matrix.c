#include "results/matrix.h"

#include "catalog/releases.h"

#include "search/verdict_text.h"

const Mark marks[MARKS] = {
    [MARK_PASS] = {"pass", "✓", "+", "pass"},
    [MARK_FAIL] = {"fail", "✗", "X", "fail"},
    [MARK_FLAKY] = {"flaky", "±", "%", "fails at times"},
    [MARK_DIFFERENT] = {"different", "≠", "#", "fails in another way"},
    [MARK_CHANGED] = {"changed", "Δ", "~", "passes, with other output"},
    [MARK_SKIP] = {"skip", "–", "-", "skipped"},
    [MARK_ERROR] = {"error", "!", "!", "error, not the version's fault"},
    [MARK_WAITING] = {"waiting", "…", "?", "waiting for a GPU"},
};

const Mark *matrix_mark(const VersionResult *result) {
  const Outcome outcome = result->latest->outcome;
  if (outcome == OUTCOME_PASS && result->output_differs)
    return &marks[MARK_CHANGED];
  if (outcome == OUTCOME_SKIP)
    return &marks[MARK_SKIP];
  if (!outcome_is_evidence(outcome))
    return &marks[outcome == OUTCOME_ERROR ? MARK_ERROR : MARK_WAITING];
  if (result->passes && result->failures)
    return &marks[MARK_FLAKY];
  if (outcome == OUTCOME_PASS)
    return &marks[MARK_PASS];
  return &marks[result->failures ? MARK_FAIL : MARK_DIFFERENT];
}

gboolean matrix_is_first_bad(const Verdict *verdict, const char *version) {
  FOR_EACH (Window, window, verdict->windows)
    if (verdict->status != STATUS_INCONCLUSIVE && !g_strcmp0(window->first_bad, version))
      return TRUE;
  return FALSE;
}

char *matrix_label(const ProbeVerdict *answer) {
  return !strcmp(answer->variant, "default")
             ? g_strdup(answer->probe)
             : g_strconcat(answer->probe, ":", answer->variant, NULL);
}

char *matrix_own_conditions(const Table *table, const ProbeVerdict *answer) {
  g_autofree char *conditions = verdict_text_conditions(answer->verdict);
  g_auto(GStrv) own = g_strsplit(conditions, ", ", -1);
  g_auto(GStrv) shared = g_strsplit(table->conditions, ", ", -1);
  g_autoptr(GPtrArray) differing = list_new();
  for (char **part = own; *part; part++)
    if (!g_strv_contains((const char *const *)shared, *part))
      list_add(differing, *part);
  return list_join(differing, ", ");
}

static void table_free(Table *table) {
  UNREF_LISTS(table->versions, table->answers);
  FREE_ALL(table->conditions, table);
}

static void fill(Table *table) {
  g_autoptr(GHashTable) votes = TABLE_OF(NULL);
  g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
  guint most = 0;
  FOR_EACH (ProbeVerdict, answer, table->answers) {
    FOR_EACH (VersionResult, result, answer->verdict->results)
      if (g_hash_table_add(listed, (gpointer)result->version))
        list_add(table->versions, result->version);
    char *conditions = verdict_text_conditions(answer->verdict);
    const guint count =
        GPOINTER_TO_UINT(g_hash_table_lookup(votes, conditions)) + (*conditions ? 1 : 0);
    if (count > most) {
      most = count;
      trial_set_text(&table->conditions, conditions);
    }
    g_hash_table_insert(votes, conditions, GUINT_TO_POINTER(count));
  }
  if (table->answers->len)
    order_sort(((ProbeVerdict *)table->answers->pdata[0])->verdict->series->order, table->versions);
}

GPtrArray *matrix_tables(const GPtrArray *answers) {
  g_autoptr(GPtrArray) lists = list_split(LIST_NVRTC " " LIST_NVCC, " ");
  FOR_EACH (ProbeVerdict, answer, answers)
    list_add_once(lists, answer->list);
  GPtrArray *tables = LIST_OF(table_free);
  FOR_EACH (char, list, lists) {
    Table *table = STRUCT_NEW(Table, .versions = list_new(), .answers = g_ptr_array_new(),
                              .conditions = g_strdup(""));
    FOR_EACH (ProbeVerdict, answer, answers) {
      if (!strcmp(answer->list, list)) {
        table->list = answer->list;
        g_ptr_array_add(table->answers, answer);
      }
    }
    fill(table);
    if (table->answers->len)
      g_ptr_array_add(tables, table);
    else
      table_free(table);
  }
  return tables;
}
