// All that is known of one probe.
#include "base/activity.h"
#include "db/changes.h"
#include "db/explanations.h"
#include "db/history.h"
#include "db/lookup.h"
#include "db/notes.h"
#include "db/rows.h"
#include "probe/corpus.h"
#include "probe/load.h"
#include "results/triage.h"
#include "search/verdict_text.h"
#include "web/grid.h"
#include "web/views.h"

enum { NIGHTS = 30, NEWS_DAYS = 90, MOST_SOURCE = 256 * 1024 };

static void add_history(Db *db, const ProbeVerdict *item, json_t *cell) {
  const gint64 since = g_get_real_time() - NIGHTS * G_TIME_SPAN_DAY;
  json_t *days = json_object();
  FOR_EACH (VersionCounts, counts, item->verdict->series->versions)
    if (json_says(cell, "version", counts->version))
      FOR_EACH (Cell, part, counts->cells)
        history_add_days(db, part, since, days);
  json_object_set_new(cell, "days", days);
  json_object_set_new(cell, "means",
                      history_means(db, &(Cell){.id = json_get_integer(cell, "id")}));
}

static json_t *verdict_json(Db *db, const ProbeVerdict *item) {
  g_autoptr(GPtrArray) versions = verdict_versions(item->verdict, G_MAXUINT);
  g_autoptr(GPtrArray) details = verdict_text_details(item->verdict);
  g_autofree char *conditions = verdict_text_conditions(item->verdict);
  json_t *json = verdict_text_json(item->verdict, item->variant);
  json_object_update_new(json, json_pack("{so ss sb so so so}", "note", json_text(item->note),
                                         "list", item->list, "flaky", item->verdict->flaky,
                                         "conditions", json_text_or_null(conditions), "details",
                                         json_list(details), "cells", grid_cells(item, versions)));
  json_object_update_new(json, json_pack("{so?}", "ack", triage_ack(db, item)));
  FOR_JSON (cell, json, "cells")
    add_history(db, item, cell);
  return json;
}

// The source as it is on disk, or else as it was when it was last swept.
static void add_source(Request *request, const char *name, json_t *view) {
  g_autoptr(GPtrArray) rows = rows_of_probe(request->db, name);
  const Row *row = rows->len ? rows->pdata[0] : NULL;
  g_autofree char *found = corpus_find(request->site->probes_dir, name);
  const char *path = !found && row && *row->path ? row->path : found;
  g_autoptr(Probe) probe = path ? probe_load(path, &(Overrides){0}, NULL) : NULL;
  g_autofree char *stored = !probe && row ? lookup_source(request->db, row->id) : NULL;
  const char *whole = probe ? probe->source : stored;
  g_autofree char *source = text_abridge(whole ? whole : "", MOST_SOURCE);
  json_object_set_new(view, "path", json_text(path));
  json_object_set_new(view, "source", json_text(source));
}

static json_t *bisections_of(const Home *home, const char *name) {
  g_autoptr(json_t) live = json_pack("{so}", "all", activity_read(home->temp));
  json_t *own = json_array();
  FOR_JSON (report, live, "all")
    if (json_says(report, "bisecting", name))
      json_array_append(own, report);
  return own;
}

json_t *probe_view_json(Request *request, GError **error) {
  g_autoptr(GPtrArray) verdicts = request_probe(request, NULL, error);
  if (!verdicts)
    return NULL;
  json_t *all = json_array(), *news = json_array();
  gboolean has_driver = FALSE;
  FOR_EACH (ProbeVerdict, item, verdicts) {
    json_array_append_new(all, verdict_json(request->db, item));
    has_driver |= !strcmp(item->list, AXIS_DRIVER);
  }
  // Any probe may have been tried along the drivers, without saying that it uses them.
  g_autoptr(GPtrArray) drivers =
      has_driver ? g_ptr_array_new() : request_probe(request, AXIS_DRIVER, NULL);
  for (guint i = 0; drivers && i < drivers->len; i++)
    if (((ProbeVerdict *)drivers->pdata[i])->verdict->results->len > 1)
      json_array_append_new(all, verdict_json(request->db, drivers->pdata[i]));
  const ProbeVerdict *first = verdicts->pdata[0];
  g_autoptr(GPtrArray) changes =
      changes_news(request->db, first->probe, g_get_real_time() - NEWS_DAYS * G_TIME_SPAN_DAY);
  FOR_EACH (Change, change, changes)
    json_array_append_new(news, change_json(change));
  json_t *view =
      json_pack("{so so so so so so}", "probe", json_text(first->probe), "title",
                json_text_or_null(first->title), "link", json_text_or_null(first->link), "verdicts",
                all, "news", news, "activity", bisections_of(request->site->home, first->probe));
  json_t *explanations = json_array();
  g_autoptr(GPtrArray) stored = explanations_find(request->db, first->probe, first->content, NULL);
  FOR_EACH (Explanation, explanation, stored)
    json_array_append_new(explanations, explanation_to_json(explanation));
  json_object_set_new(view, "explanations", explanations);
  g_autoptr(Isolation) isolation = isolations_find(request->db, first->probe, first->content, NULL);
  json_object_set_new(view, "isolation", isolation ? isolation_to_json(isolation) : json_null());
  g_autofree char *report = notes_report(request->db, first->probe, first->content);
  g_autoptr(GPtrArray) tags = list_split(first->tags, " ");
  json_object_update_new(view, json_pack("{sb so so}", "has_report", report != NULL, "tags",
                                         json_list(tags), "workaround",
                                         json_text_or_null(first->workaround)));
  add_source(request, first->probe, view);
  return view;
}
