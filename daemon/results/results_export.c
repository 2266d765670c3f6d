#include "results/results_export.h"

#include "base/digest.h"
#include "base/stop.h"
#include "catalog/catalog.h"
#include "db/exchange.h"
#include "db/lookup.h"
#include "db/rows.h"
#include "model/version.h"
#include "results/redaction.h"
#include "results/results_format.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

typedef struct {
  Db *db;
  const Home *home;
  ResultsExport *export;
  const char *machine;
  Redaction *redaction;
  HistoryMark after, until;
  json_t *texts, *numbers; // of the present row: its texts, and the number of each
  json_t *trials;          // of the present cell
} Exporter;

static json_t *number_of(Exporter *exporter, const char *text) {
  if (!json_object_get(exporter->numbers, text)) {
    json_object_set_new(exporter->numbers, text,
                        json_integer((json_int_t)json_array_size(exporter->texts)));
    json_array_append_new(exporter->texts, json_text(text));
  }
  return json_incref(json_object_get(exporter->numbers, text));
}

static void add_trial(Trial *trial, gint64 run, gpointer data) {
  Exporter *exporter = data;
  if (!strcmp(trial->machine, g_get_host_name()))
    trial_set_text(&trial->machine, exporter->machine);
  json_t *json = trial_to_json(trial);
  g_autoptr(GPtrArray) files = json_get_list(json, "loaded");
  g_autofree char *loaded = list_join(files, "\n");
  json_object_update_new(json, json_pack("{sI so so so}", "run", (json_int_t)run, "command",
                                         number_of(exporter, trial->command), "log",
                                         number_of(exporter, trial->log), "loaded",
                                         number_of(exporter, loaded)));
  json_array_append_new(exporter->trials, json);
  exporter->export->trials++;
}

// A home that does not have the axis orders its versions by name.
static gboolean names_tell_order(const Home *home, const GPtrArray *axes) {
  FOR_EACH (char, axis, axes) {
    g_autoptr(Order) order = catalog_is_named(home, axis) ? catalog_known(home, axis) : NULL;
    if (order && (order->is_guessed || catalog_is_opaque(home, axis)))
      return FALSE;
    for (guint i = 1; order && i < order->versions->len; i++)
      if (version_compare(order->versions->pdata[i - 1], order->versions->pdata[i]) > 0)
        return FALSE;
  }
  return TRUE;
}

static json_t *cell_json(Exporter *exporter, const ExchangedCell *exchanged, gboolean is_ordered) {
  const Cell *cell = exchanged->cell;
  exporter->trials = json_array();
  exchange_each_trial(exporter->db, exchanged, exporter->after, exporter->until, add_trial,
                      exporter);
  return json_pack("{sO sO ss ss ss ss sI sI sI sb so}", "versions", cell->versions, "builds",
                   cell->builds, "arch", cell->arch, "host_compiler", cell->host_compiler, "gpu",
                   cell->gpu, "inputs", cell->inputs, "seen", (json_int_t)exchanged->seen, "usual",
                   (json_int_t)exchanged->usual, "waiting", (json_int_t)exchanged->waiting,
                   "unordered", !is_ordered || exchanged->origin == CELL_IMPORTED_UNORDERED,
                   "trials", exporter->trials);
}

// `cells` are those of one row. An axis that was only asked for is in its cells and not in `axes`.
static json_t *row_json(Exporter *exporter, const GPtrArray *cells) {
  g_autoptr(Row) row = rows_load(exporter->db, ((ExchangedCell *)cells->pdata[0])->cell->row);
  g_autofree char *source = row ? lookup_source(exporter->db, row->id) : NULL;
  if (!source)
    return NULL;
  g_autofree char *dir = g_path_get_dirname(row->path);
  if (*row->path)
    redaction_add_place(exporter->redaction, dir, ".");
  g_autoptr(GPtrArray) axes = list_split(row->axes, " ");
  gint64 seen = 0;
  FOR_EACH (ExchangedCell, cell, cells) {
    seen = MAX(seen, cell->seen);
    FOR_MEMBER (axis, unused, cell->cell->versions)
      list_add_once(axes, axis);
  }
  const gboolean is_ordered = names_tell_order(exporter->home, axes);
  g_autoptr(json_t) numbers = json_object();
  exporter->numbers = numbers;
  exporter->texts = json_array();
  json_t *all = json_array();
  FOR_EACH (ExchangedCell, cell, cells)
    json_array_append_new(all, cell_json(exporter, cell, is_ordered));
  return json_pack("{ss ss ss ss ss ss ss ss ss ss ss sb sI so so}", "probe", row->probe, "variant",
                   row->variant, "content", row->content, "options", row->options, "title",
                   row->title, "link", row->link, "source", source, "toolkits", row->toolkits,
                   "axes", row->axes, "tags", row->tags, "workaround", row->workaround,
                   "has_symptom", row->has_symptom, "seen", (json_int_t)seen, "texts",
                   exporter->texts, "cells", all);
}

static void write_line(FILE *file, json_t *json) {
  g_autofree char *text = json_line(json);
  fprintf(file, "%s\n", text);
  json_decref(json);
}

static void write_row(Exporter *exporter, FILE *file, const GPtrArray *cells) {
  g_autoptr(json_t) row = row_json(exporter, cells);
  if (!row)
    return;
  redaction_apply_to_json(exporter->redaction, row);
  g_autofree char *text = json_line(row);
  g_autofree char *sum = digest_bytes(text, strlen(text));
  fprintf(file, EXPORT_BEFORE_SUM "%.*s" EXPORT_BEFORE_ROW "%s}\n", EXPORT_SUM_DIGITS, sum, text);
  exporter->export->rows++;
}

static void write_all(Exporter *exporter, FILE *file) {
  write_line(file, json_pack("{si so sI s{sI sI}}", EXPORT_HEADER, EXPORT_FORMAT, "machine",
                             json_text(exporter->machine), "at", (json_int_t)g_get_real_time(),
                             "after", "trial", (json_int_t)exporter->after.trial, "run",
                             (json_int_t)exporter->after.run));
  g_autoptr(GPtrArray) cells = exchange_cells_since(exporter->db, exporter->after);
  g_autoptr(GPtrArray) of_row = g_ptr_array_new();
  for (guint i = 0; i < cells->len && !stop_requested(); i++) {
    const ExchangedCell *cell = cells->pdata[i],
                        *next = i + 1 < cells->len ? cells->pdata[i + 1] : NULL;
    g_ptr_array_add(of_row, cells->pdata[i]);
    if (next && next->cell->row == cell->cell->row)
      continue;
    write_row(exporter, file, of_row);
    g_ptr_array_set_size(of_row, 0);
  }
  write_line(file, json_pack("{si}", "end", (int)exporter->export->rows));
}

// The file that is there may not have been collected yet.
static gboolean include_earlier(Exporter *exporter, const char *path, GError **error) {
  GStatBuf info;
  if (g_stat(path, &info) != 0 || (S_ISREG(info.st_mode) && !info.st_size))
    return TRUE;
  g_autoptr(json_t) header =
      S_ISREG(info.st_mode) ? json_load_file(path, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
  if (!json_object_get(header, EXPORT_HEADER) || !json_says(header, "machine", exporter->machine))
    return error_set(
        error, "%s is there already, and is no export of this machine's; name a new file", path);
  const json_t *after = json_object_get(header, "after");
  exporter->after = (HistoryMark){MIN(exporter->after.trial, json_get_integer(after, "trial")),
                                  MIN(exporter->after.run, json_get_integer(after, "run"))};
  return TRUE;
}

gboolean results_export(Db *db, const Home *home, const char *path, ResultsExport *export,
                        GError **error) {
  g_autoptr(Redaction) redaction = redaction_new_for_home(db, home);
  Exporter exporter = {.db = db,
                       .home = home,
                       .export = export,
                       .machine = export->machine ? export->machine : g_get_host_name(),
                       .redaction = redaction,
                       .after = export->all ? (HistoryMark){0} : exchange_last_export(db),
                       .until = exchange_now(db)};
  if (!include_earlier(&exporter, path, error))
    return FALSE;
  // An inbox leaves alone a file with this ending.
  g_autofree char *partial = g_strconcat(path, ".XXXXXX.part", NULL);
  const int fd = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, FILES_PLAIN);
  FILE *file = fd >= 0 ? fdopen(fd, "w") : NULL;
  if (!file)
    return error_from_errno(error, "cannot write %s", path);
  write_all(&exporter, file);
  // The next export leaves out what this one has, so it must be on the disk first.
  gboolean written = (fflush(file) == 0 && !ferror(file) && fsync(fd) == 0) ||
                     error_from_errno(error, "cannot write %s", path);
  fclose(file);
  written = written && db_check(db, error) && (!stop_requested() || error_set(error, "stopped")) &&
            (g_rename(partial, path) == 0 || error_from_errno(error, "cannot write %s", path));
  if (written)
    exchange_note_export(db, exporter.until);
  else
    g_remove(partial);
  return written && db_check(db, error);
}
