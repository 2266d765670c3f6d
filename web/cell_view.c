// One cell: its latest trial of each outcome, and how to try it again.
#include "db/history.h"
#include "db/lookup.h"
#include "db/rows.h"
#include "db/trials.h"
#include "engine/plan.h"
#include "model/machine.h"
#include "web/grid.h"
#include "web/log_comparison.h"
#include "web/views.h"

#include <microhttpd.h>

enum { NIGHTS = 30 };

static char *command_for(const Website *site, const Row *row, const Cell *cell) {
  g_autofree char *probes = g_canonicalize_filename(site->probes_dir, NULL);
  g_autofree char *parent = g_path_get_dirname(row->path);
  const gboolean named = (!strcmp(parent, probes) || !*row->path) && *row->probe != '-';
  const gboolean plain = !strcmp(row->variant, "default");
  g_autoptr(GPtrArray) words = list_split("cubisect sweep", " ");
  list_addf(words, "%s%s%s", named ? row->probe : row->path, plain ? "" : ":",
            plain ? "" : row->variant);
  FOR_MEMBER (axis, version, cell->versions) {
    if (!strcmp(axis, AXIS_DRIVER) && !machine_used_compat(cell))
      continue; // --at cannot name the machine's own driver
    list_add(words, "--at");
    list_addf(words, "%s=%s", axis, json_string_value(version));
  }
  if (g_str_has_prefix(cell->arch, "sm_"))
    list_addf(words, "--arch=%s", cell->arch);
  g_autofree char *line = list_quote(words);
  return g_strconcat(line, *row->options ? " " : "", row->options, NULL);
}

static json_t *trials_json(Db *db, const Cell *cell) {
  json_t *all = json_array();
  g_autoptr(GPtrArray) trials = history_latest(db, cell);
  FOR_EACH (Trial, trial, trials) {
    json_t *json = trial_to_json(trial);
    json_object_set_new(json, "at", json_time(trial->at));
    json_array_append_new(all, json);
  }
  return all;
}

static json_t *describe(Request *request, const Row *row, const Row *latest, const Cell *cell) {
  const gboolean experiment = g_str_has_suffix(row->probe, ROW_EXPERIMENT);
  g_autofree char *probe = g_strndup(row->probe, strcspn(row->probe, "/"));
  g_autofree char *path = g_shell_quote(row->path);
  g_autofree char *command = experiment ? g_strconcat("cubisect explain ", path, NULL)
                                        : command_for(request->site, row, cell);
  json_t *days = json_object();
  history_add_days(request->db, cell, g_get_real_time() - NIGHTS * G_TIME_SPAN_DAY, days);
  return json_pack(
      "{so sI so so so sb ss sO sO so so so so so so so}", "comparison",
      log_comparison_json(request, row, cell), "id", (json_int_t)cell->id, "probe",
      json_text(probe), "variant", json_text(row->variant), "title", json_text_or_null(row->title),
      "edited",
      !experiment && *row->path && *latest->path && strcmp(row->content, latest->content) != 0,
      "toolkits", row->toolkits, "versions", cell->versions, "builds", cell->builds, "gpu",
      json_text_or_null(cell->gpu), "arch", json_text_or_null(cell->arch), "host_compiler",
      json_text_or_null(cell->host_compiler), "reproduce", json_text(command), "trials",
      trials_json(request->db, cell), "days", days, "means", history_means(request->db, cell));
}

json_t *cell_view_json(Request *request, GError **error) {
  gint64 id = 0;
  g_ascii_string_to_signed(request->names[0], 10, 1, G_MAXINT64, &id, NULL);
  g_autoptr(Cell) cell = cells_load(request->db, id);
  g_autofree char *probe = cell ? lookup_probe(request->db, cell->row) : NULL;
  g_autoptr(GPtrArray) rows = probe ? rows_of_probe(request->db, probe) : g_ptr_array_new();
  FOR_EACH (Row, row, rows)
    if (cell && row->id == cell->row)
      return describe(request, row, rows->pdata[0], cell);
  if (db_check(request->db, error)) {
    request->refusal = MHD_HTTP_NOT_FOUND;
    error_set(error, "there is no cell '%s'; a probe's page links to its cells", request->names[0]);
  }
  return NULL;
}

static void put_fact(Page *page, const char *name, const char *value) {
  if (*value)
    put(page, "<div><dt>%s</dt><dd>%s</dd></div>", name, value);
}

static void put_text(Page *page, const char *heading, const char *text) {
  if (*text)
    put(page, "<h3>%s</h3><pre tabindex=\"0\">\n%s</pre>", heading, text);
}

static void put_trial(Page *page, const json_t *trial, gboolean latest) {
  const char *kind = json_get_text(trial, "kind");
  put(page, "<section class=\"card\"><h2 class=\"sentence\">");
  put_status(page, json_get_text(trial, "outcome"));
  put(page, " %s%s%s</h2><p class=\"reason\">%s</p><dl><div><dt>Tried</dt><dd>",
      latest ? "The latest trial" : "An earlier trial", *kind ? ": " : "", kind,
      json_get_text(trial, "reason"));
  put_time(page, json_get_text(trial, "at"));
  put(page, "</dd></div>");
  put_fact(page, "Machine", json_get_text(trial, "machine"));
  put_fact(page, "Stage", json_get_text(trial, "stage"));
  put_fact(page, "Process", json_get_flag(trial, "alone") ? "its own" : "shared");

  FOR_MEMBER (name, value, json_object_get(trial, "metrics"))
    put_fact(page, name, page_keep(page, g_strdup_printf("%.4g", json_number_value(value))));
  put(page, "</dl>");
  g_autoptr(GPtrArray) loaded = json_get_list(trial, "loaded");
  put_text(page, "Log", *json_get_text(trial, "log") ? json_get_text(trial, "log") : "(no output)");
  put_text(page, "Recorded command", json_get_text(trial, "command"));
  put_text(page, "Files loaded", page_keep(page, list_join(loaded, "\n")));
  put(page, "</section>\n");
}

static void put_days(Page *page, const json_t *cell) {
  json_t *days = json_object_get(cell, "days");
  if (!json_object_size(days))
    return;
  put(page, "<h2>By night</h2><ul class=\"legend\">");
  FOR_MEMBER (day, counts, days)
    put(page, "<li><span class=\"%s\">%s</span> %s: %s</li>", grid_mark_of(counts)->name,
        grid_mark_of(counts)->symbol, day, grid_counts(page, counts));
  put(page, "</ul>\n");
}

void cell_view_draw(Page *page, const json_t *cell) {
  g_autoptr(GPtrArray) pins = list_new();
  json_t *versions = json_object_get(cell, "versions");
  FOR_MEMBER (axis, version, versions)
    if (strcmp(axis, AXIS_DRIVER) != 0 || json_object_size(versions) == 1)
      list_addf(pins, "%s %s", axis_version_list(axis, json_get_text(cell, "toolkits")),
                json_string_value(version));
  const char *where = page_keep(page, list_join(pins, ", "));
  const char *name = page_name(page, json_get_text(cell, "probe"), json_get_text(cell, "variant"));
  page->title = page_keep(page, g_strconcat(name, " on ", where, NULL));
  put(page, "<h1>");
  put_probe_link(page, cell);
  put(page, " on %s</h1><p class=\"lead\">%s</p><dl>", where, json_get_text(cell, "title"));
  put_fact(page, "GPU", json_get_text(cell, "gpu"));
  put_fact(page, "Driver", json_get_text(versions, AXIS_DRIVER));
  put_fact(page, "Target", json_get_text(cell, "arch"));
  put_fact(page, "Host compiler", json_get_text(cell, "host_compiler"));
  put(page, "</dl>\n");
  if (json_get_flag(cell, "edited"))
    put(page, "<p class=\"problem\">The probe has been edited since, so these trials no longer "
              "count.</p>");
  if (!json_get_length(cell, "trials"))
    put(page, "<p class=\"problem\">This cell has no trials: it waits for a GPU, or they were "
              "retracted.</p>");
  log_comparison_draw(page, json_object_get(cell, "comparison"));
  FOR_JSON (trial, cell, "trials")
    put_trial(page, trial, trial_index == 0);
  put_members(page, cell,
              "<h2>How to reproduce it</h2><pre class=\"copy\" tabindex=\"0\">{reproduce}</pre>\n");
  put_days(page, cell);
}
