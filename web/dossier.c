// All that is known of one probe.
#include "base/activity.h"
#include "base/list.h"
#include "base/text.h"
#include "db/changes.h"
#include "db/explanations.h"
#include "db/history.h"
#include "db/lookup.h"
#include "db/rows.h"
#include "probe/corpus.h"
#include "search/wording.h"
#include "web/grid.h"
#include "web/views.h"

#include <string.h>

enum { NIGHTS = 30, NEWS_DAYS = 90, MOST_SOURCE = 256 * 1024 };

static void add_history(Db *db, const Entry *entry, json_t *cell) {
  const gint64 since = g_get_real_time() - NIGHTS * G_TIME_SPAN_DAY;
  json_t *days = json_object();
  FOR_EACH (Point, point, entry->verdict->series->points)
    if (json_says(cell, "version", point->version))
      FOR_EACH (Cell, part, point->cells)
        history_add_days(db, part, since, days);
  json_object_set_new(cell, "days", days);
  json_object_set_new(cell, "means",
                      history_means(db, &(Cell){.id = json_get_integer(cell, "id")}));
}

static json_t *verdict_json(Db *db, const Entry *entry) {
  g_autoptr(GPtrArray) versions = verdict_versions(entry->verdict, G_MAXUINT);
  g_autoptr(GPtrArray) details = wording_details(entry->verdict);
  g_autofree char *conditions = wording_held(entry->verdict);
  json_t *json = wording_json(entry->verdict, entry->variant);
  json_object_update_new(json, json_pack("{so ss sb so so so}", "note", json_text(entry->note),
                                         "list", entry->list, "flaky", entry->verdict->flaky,
                                         "conditions", json_text_or_null(conditions), "details",
                                         json_list(details), "cells", grid_cells(entry, versions)));
  FOR_JSON(cell, json, "cells")
  add_history(db, entry, cell);
  return json;
}

// As the file stands, or else as it was last swept.
static void add_source(Visit *visit, const char *name, json_t *dossier) {
  g_autoptr(GPtrArray) rows = rows_of_probe(visit->db, name);
  const Row *row = rows->len ? rows->pdata[0] : NULL;
  g_autofree char *found = corpus_find(visit->site->probes_dir, name);
  const char *path = found ? found : row ? row->path : NULL;
  g_autoptr(Probe) probe = path ? probe_load(path, &(Overrides){0}, NULL) : NULL;
  g_autofree char *stored = !probe && row ? lookup_source(visit->db, row->id) : NULL;
  const char *whole = probe ? probe->source : stored;
  g_autofree char *source = text_abridge(whole ? whole : "", MOST_SOURCE);
  json_object_set_new(dossier, "path", json_text(path));
  json_object_set_new(dossier, "source", json_text(source));
}

static json_t *bisections_of(const Home *home, const char *name) {
  g_autoptr(json_t) live = json_pack("{so}", "all", activity_read(home->temp));
  json_t *own = json_array();
  FOR_JSON(report, live, "all")
  if (json_says(report, "bisecting", name))
    json_array_append(own, report);
  return own;
}

json_t *dossier_json(Visit *visit, GError **error) {
  g_autoptr(GPtrArray) entries = visit_probe(visit, NULL, error);
  if (!entries)
    return NULL;
  json_t *verdicts = json_array(), *news = json_array();
  gboolean has_driver = FALSE;
  FOR_EACH (Entry, entry, entries) {
    json_array_append_new(verdicts, verdict_json(visit->db, entry));
    has_driver |= !strcmp(entry->list, AXIS_DRIVER);
  }
  // Any probe may have been tried along the drivers, without saying that it uses them.
  g_autoptr(GPtrArray) drivers =
      has_driver ? g_ptr_array_new() : visit_probe(visit, AXIS_DRIVER, NULL);
  for (guint i = 0; drivers && i < drivers->len; i++)
    if (((Entry *)drivers->pdata[i])->verdict->readings->len > 1)
      json_array_append_new(verdicts, verdict_json(visit->db, drivers->pdata[i]));
  const Entry *first = entries->pdata[0];
  g_autoptr(GPtrArray) changes =
      changes_news(visit->db, first->probe, g_get_real_time() - NEWS_DAYS * G_TIME_SPAN_DAY);
  FOR_EACH (Change, change, changes)
    json_array_append_new(news, change_json(change));
  json_t *dossier =
      json_pack("{so so so so so so}", "probe", json_text(first->probe), "title",
                json_text_or_null(first->title), "link", json_text_or_null(first->link), "verdicts",
                verdicts, "news", news, "activity", bisections_of(visit->site->home, first->probe));
  json_object_set_new(dossier, "explanations",
                      explanations_find(visit->db, first->probe, first->content, NULL));
  add_source(visit, first->probe, dossier);
  return dossier;
}
