// The front page's data: last night, then a page of the matrix, with what needs attention first.
#include "db/history.h"
#include "search/verdict_text.h"
#include "web/grid.h"
#include "web/last_run.h"
#include "web/open_failures.h"
#include "web/views.h"

#include <microhttpd.h>

// With more than FEW_ROWS, those that always pass are left out unless they are asked for.
enum { FEW_ROWS = 60, PAGE_ROWS = 100, MOST_COLUMNS = 64 };

static const char *const statuses[] = {"attention",    "regressed", "flaky", "bad", "changed",
                                       "inconclusive", "fixed",     "good",  "all", NULL};

static gboolean always_passes(const Verdict *verdict) {
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->counts_as == COUNTS_AS_DIFFERENT || result->counts_as == COUNTS_AS_ERROR)
      return FALSE;
  return verdict->status == STATUS_GOOD && !verdict->flaky;
}

static gboolean has_status(const Verdict *verdict, const char *status) {
  if (!strcmp(status, "attention"))
    return !always_passes(verdict);
  if (!strcmp(status, "flaky"))
    return verdict->flaky;
  return !strcmp(status, "all") || !strcmp(status, status_names[verdict->status]);
}

static const char *gpu_of(const ProbeVerdict *item) {
  return json_get_text(item->verdict->series->conditions, "gpu");
}

static gboolean mentions(const char *text, const char *folded_part) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *folded = g_utf8_casefold(valid, -1);
  return strstr(folded, folded_part) != NULL;
}

// The error lines of all its versions, and the whole log of the newest that fails.
static gboolean errors_mention(Db *db, const Verdict *verdict, const char *part) {
  const Tally *newest = NULL;
  FOR_EACH (VersionResult, result, verdict->results) {
    const Tally *tally = result->failure ? result->failure : result->latest;
    if (tally->outcome != OUTCOME_PASS && mentions(tally->reason, part))
      return TRUE;
    newest = tally->outcome == OUTCOME_FAIL ? tally : newest;
  }
  g_autoptr(GPtrArray) trials =
      newest ? history_latest(db, &(Cell){.id = newest->cell}) : list_new();
  FOR_EACH (Trial, trial, trials)
    if (trial->outcome == OUTCOME_FAIL && mentions(trial->log, part))
      return TRUE;
  return FALSE;
}

static gboolean has_tag(const ProbeVerdict *item, const char *tag) {
  g_autoptr(GPtrArray) tags = list_split(item->tags, " ");
  return list_has(tags, tag);
}

static gboolean is_wanted(const Request *request, const ProbeVerdict *item) {
  const char *axis = request_param(request, "axis"), *gpu = request_param(request, "gpu");
  const char *tag = request_param(request, "tag");
  if ((*axis && strcmp(axis, item->verdict->series->axis) != 0 && strcmp(axis, item->list) != 0) ||
      (*gpu && strcmp(gpu, gpu_of(item)) != 0) || (*tag && !has_tag(item, tag)))
    return FALSE;
  if (!*request_param(request, "name"))
    return TRUE;
  g_autofree char *words = g_strjoin(":", item->probe, item->variant, item->title, NULL);
  g_autofree char *part = g_utf8_casefold(request_param(request, "name"), -1);
  return mentions(words, g_strstrip(part)) || errors_mention(request->db, item->verdict, part);
}

// Probe -> last night's changes to it.
static json_t *changes_by_probe(const json_t *night) {
  json_t *news = json_object();
  FOR_JSON (change, night, "news") {
    const char *probe = json_get_text(change, "probe");
    if (!json_object_get(news, probe))
      json_object_set_new(news, probe, json_array());
    json_array_append(json_object_get(news, probe), change);
  }
  return news;
}

static gboolean changed_last_night(const json_t *news, const ProbeVerdict *item) {
  FOR_JSON (change, news, item->probe)
    if (json_says(change, "variant", item->variant) && json_says(change, "list", item->list) &&
        (json_says(change, "gpu", "") || json_says(change, "gpu", gpu_of(item))))
      return TRUE;
  return FALSE;
}

// What changed last night comes first; then by the order of `statuses`. The sort is stable.
static GPtrArray *by_urgency(const GPtrArray *verdicts, const json_t *news) {
  g_autofree guint *ranks = g_new0(guint, verdicts->len);
  for (guint i = 0; i < verdicts->len; i++) {
    const ProbeVerdict *item = verdicts->pdata[i];
    for (ranks[i] = 1; !has_status(item->verdict, statuses[ranks[i]]);)
      ranks[i]++;
    ranks[i] += changed_last_night(news, item) ? 0 : (guint)G_N_ELEMENTS(statuses);
  }
  GPtrArray *sorted = g_ptr_array_new();
  for (guint rank = 0; rank < 2 * G_N_ELEMENTS(statuses); rank++)
    for (guint i = 0; i < verdicts->len; i++)
      if (ranks[i] == rank)
        g_ptr_array_add(sorted, verdicts->pdata[i]);
  return sorted;
}

static json_t *row_json(const Table *table, const ProbeVerdict *item, const json_t *news) {
  g_autofree char *summary = verdict_text_summary(item->verdict);
  g_autofree char *conditions = matrix_own_conditions(table, item);
  return json_pack("{so so so ss sb sb so so so so}", "probe", json_text(item->probe), "variant",
                   json_text(item->variant), "title", json_text_or_null(item->title), "status",
                   status_names[item->verdict->status], "flaky", item->verdict->flaky, "new",
                   changed_last_night(news, item), "summary", json_text(summary), "conditions",
                   json_text_or_null(conditions), "note", json_text(item->note), "cells",
                   grid_cells(item, table->versions));
}

static json_t *tables_json(const GPtrArray *verdicts, const json_t *news) {
  json_t *all = json_array();
  g_autoptr(GPtrArray) tables = matrix_tables(verdicts);
  FOR_EACH (Table, table, tables) {
    const guint older = MAX(table->versions->len, MOST_COLUMNS) - MOST_COLUMNS;
    g_ptr_array_remove_range(table->versions, 0, older);
    json_t *rows = json_array();
    FOR_EACH (ProbeVerdict, item, table->answers)
      json_array_append_new(rows, row_json(table, item, news));
    json_array_append_new(
        all, json_pack("{ss ss so so si so}", "list", table->list, "axis",
                       ((ProbeVerdict *)table->answers->pdata[0])->verdict->series->axis,
                       "conditions", json_text_or_null(table->conditions), "versions",
                       json_list(table->versions), "older_versions", (int)older, "rows", rows));
  }
  return all;
}

static json_t *choices_json(const GPtrArray *verdicts) {
  g_autoptr(GPtrArray) axes = list_new();
  g_autoptr(GPtrArray) gpus = list_new();
  g_autoptr(GPtrArray) tags = list_new();
  FOR_EACH (ProbeVerdict, item, verdicts) {
    g_autoptr(GPtrArray) own = list_split(item->tags, " ");
    FOR_EACH (char, tag, own)
      list_add_once(tags, tag);
    list_add_once(axes, item->verdict->series->axis);
    list_add_once(axes, item->list);
    if (*gpu_of(item))
      list_add_once(gpus, gpu_of(item));
  }
  list_sort(tags, strcmp);
  return json_pack("{so so so}", "axis", json_list(axes), "gpu", json_list(gpus), "tag",
                   json_list(tags));
}

// The verdicts that pass every filter. `counts` gets how many each status would give.
static GPtrArray *filtered(const Request *request, const char *status, json_t *counts) {
  GPtrArray *verdicts = g_ptr_array_new();
  for (const char *const *each = statuses; *each; each++)
    json_count(counts, *each, 0);
  FOR_EACH (ProbeVerdict, item, request->verdicts) {
    if (!is_wanted(request, item))
      continue;
    for (const char *const *each = statuses; *each; each++)
      json_count(counts, *each, has_status(item->verdict, *each));
    if (has_status(item->verdict, status))
      g_ptr_array_add(verdicts, item);
  }
  return verdicts;
}

static gboolean check_query(Request *request, guint64 *page, GError **error) {
  const char *status = request_param(request, "status"), *typed = request_param(request, "page");
  g_autofree char *suggestion = text_suggest(status, statuses);
  if (*status && !g_strv_contains(statuses, status))
    error_set(error, "there is no status '%s'; %s", status, suggestion);
  else if (*typed && !g_ascii_string_to_unsigned(typed, 10, 1, G_MAXINT, page, NULL))
    error_set(error, "page takes a whole number above 0, not '%s'", typed);
  else
    return TRUE;
  request->refusal = MHD_HTTP_BAD_REQUEST;
  return FALSE;
}

json_t *overview_json(Request *request, GError **error) {
  guint64 page = 1;
  if (!check_query(request, &page, error) || !request_verdicts(request, error))
    return NULL;
  const char *status = request_param(request, "status"), *name = request_param(request, "name");
  if (!*status)
    status = request->verdicts->len > FEW_ROWS && !*name ? "attention" : "all";
  json_t *night = last_run_json(request), *counts = json_object();
  g_autoptr(GPtrArray) wanted = filtered(request, status, counts);
  g_autoptr(json_t) news = changes_by_probe(night);
  g_autoptr(GPtrArray) rows = by_urgency(wanted, news);
  const guint pages = MAX(1, (rows->len + PAGE_ROWS - 1) / PAGE_ROWS);
  page = MIN(page, pages);
  g_ptr_array_remove_range(rows, 0, (guint)(page - 1) * PAGE_ROWS);
  g_ptr_array_set_size(rows, (int)MIN(rows->len, PAGE_ROWS));
  return json_pack("{so so so si so so s{ss ss ss ss ss} si si so}", "night", night, "open",
                   open_failures_json(request), "problems", json_list(request->problems), "total",
                   (int)request->verdicts->len, "counts", counts, "choices",
                   choices_json(request->verdicts), "filter", "status", status, "axis",
                   request_param(request, "axis"), "gpu", request_param(request, "gpu"), "name",
                   name, "tag", request_param(request, "tag"), "page", (int)page, "pages",
                   (int)pages, "tables", tables_json(rows, news));
}
