#include "results/results_import.h"

#include "base/digest.h"
#include "db/exchange.h"
#include "db/trials.h"
#include "results/results_format.h"

gboolean results_import_recognise(const char *path) {
  char start[1024] = "";
  FILE *file = files_is_file(path) ? fopen(path, "re") : NULL;
  if (!file)
    return FALSE;
  const size_t length = fread(start, 1, sizeof start - 1, file);
  fclose(file);
  return g_strstr_len(start, (gssize)length, "\"" EXPORT_HEADER "\"") != NULL;
}

// These become parts of paths when the dashboard is exported.
static gboolean is_name(const char *text) {
  return text && text_matches("\\A(?!\\.\\.?\\z)[^/\\p{Cc}]{1,250}\\z", text);
}

static char *copy_member(const json_t *json, const char *key) {
  return g_strdup(json_get_text(json, key));
}

// NULL unless it is one that this release could have written, as for the next two.
static Row *read_row(const json_t *json) {
  g_autoptr(Row) row =
      STRUCT_NEW(Row, .probe = copy_member(json, "probe"), .variant = copy_member(json, "variant"),
                 .content = copy_member(json, "content"), .options = copy_member(json, "options"),
                 .title = copy_member(json, "title"), .link = copy_member(json, "link"),
                 .path = g_strdup(""), .source = copy_member(json, "source"),
                 .toolkits = copy_member(json, "toolkits"), .axes = copy_member(json, "axes"),
                 .tags = copy_member(json, "tags"), .workaround = copy_member(json, "workaround"),
                 .has_symptom = json_get_flag(json, "has_symptom"));
  const gboolean is_valid = is_name(row->probe) && is_name(row->variant) &&
                            text_matches("\\A(nvcc|nvrtc)\\z", row->toolkits) &&
                            text_matches("\\A\\w[\\w.@+-]*( \\w[\\w.@+-]*)*\\z", row->axes);
  return is_valid ? g_steal_pointer(&row) : NULL;
}

static Cell *read_cell(const json_t *json, gint64 row) {
  json_t *versions = json_object_get(json, "versions"), *builds = json_object_get(json, "builds");
  FOR_MEMBER (axis, version, versions)
    if (!is_name(axis) || !is_name(json_string_value(version)))
      return NULL;
  if (!json_is_object(versions) || !json_is_object(builds))
    return NULL;
  return STRUCT_NEW(Cell, .row = row, .versions = json_incref(versions),
                    .builds = json_incref(builds), .arch = copy_member(json, "arch"),
                    .host_compiler = copy_member(json, "host_compiler"),
                    .gpu = copy_member(json, "gpu"), .inputs = copy_member(json, "inputs"));
}

static Trial *read_trial(json_t *json, const json_t *texts) {
  static const char *const keys[] = {"command", "log", "loaded"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
    json_object_set(json, keys[i], json_array_get(texts, (size_t)json_get_integer(json, keys[i])));
  g_autoptr(GPtrArray) loaded = list_split(json_get_text(json, "loaded"), "\n");
  json_object_set_new(json, "loaded", json_list(loaded));
  return trial_from_json(json);
}

static gboolean store_cell(Db *db, const json_t *json, gint64 row, const json_t *texts,
                           Import *import) {
  g_autoptr(Cell) cell = read_cell(json, row);
  if (!cell)
    return FALSE;
  exchange_save_cell(db, &(ExchangedCell){.cell = cell,
                                          .seen = json_get_integer(json, "seen"),
                                          .usual = json_get_integer(json, "usual"),
                                          .waiting = json_get_integer(json, "waiting"),
                                          .origin = json_get_flag(json, "unordered")
                                                        ? CELL_IMPORTED_UNORDERED
                                                        : CELL_IMPORTED});
  const guint before = import->added;
  FOR_JSON (each, json, "trials") {
    g_autoptr(Trial) trial = read_trial(each, texts);
    if (!trial)
      return FALSE;
    if (trials_add(db, cell, trial, json_get_integer(each, "run")))
      import->added++;
    else
      import->repeated++;
  }
  if (import->cells && import->added > before)
    g_ptr_array_add(import->cells, g_steal_pointer(&cell));
  return TRUE;
}

static gboolean store_row(Db *db, const json_t *json, const char *machine, Import *import) {
  g_autoptr(Row) row = read_row(json);
  if (!row)
    return FALSE;
  const Import before = *import;
  const guint cells_before = import->cells ? import->cells->len : 0;
  db_begin(db);
  exchange_save_row(db, row, json_get_integer(json, "seen"), machine);
  gboolean is_whole = TRUE;
  FOR_JSON (cell, json, "cells")
    is_whole = is_whole && store_cell(db, cell, row->id, json_object_get(json, "texts"), import);
  if (is_whole)
    return db_commit(db, NULL);
  db_rollback(db);
  *import = before;
  if (import->cells)
    g_ptr_array_set_size(import->cells, (int)cells_before);
  return FALSE;
}

// The ROW of a line, if its digest is right.
static json_t *checked_row(const char *line) {
  const size_t sum_at = strlen(EXPORT_BEFORE_SUM),
               row_at = sum_at + EXPORT_SUM_DIGITS + strlen(EXPORT_BEFORE_ROW);
  if (strlen(line) <= row_at)
    return NULL;
  const size_t length = strlen(line) - row_at - 1;
  g_autofree char *sum = digest_bytes(line + row_at, length);
  return strncmp(sum, line + sum_at, EXPORT_SUM_DIGITS)
             ? NULL
             : json_loadb(line + row_at, length, 0, NULL);
}

typedef struct {
  Db *db;
  Import *import;
  json_t *header; // of the export that is being read, or NULL
  guint headers, ends;
  gint64 rows; // since the header
} Importer;

static gboolean read_line(Importer *importer, const char *line, GError **error) {
  Import *import = importer->import;
  const gboolean is_row = g_str_has_prefix(line, EXPORT_BEFORE_SUM);
  g_autoptr(json_t) json = is_row ? checked_row(line) : json_loads(line, 0, NULL);
  const char *machine = json_get_text(importer->header, "machine");
  if (!is_row && json_object_get(json, EXPORT_HEADER)) {
    if (json_get_integer(json, EXPORT_HEADER) != EXPORT_FORMAT)
      return error_set(error, "these results are from a newer cubisect; upgrade this one");
    json_decref(importer->header);
    importer->header = g_steal_pointer(&json);
    importer->headers++;
    importer->rows = 0;
  } else if (!importer->headers) {
    return error_set(error, "its first line is damaged; export it again with --all");
  } else if (!is_row && importer->header && json_object_get(json, "end")) {
    importer->ends += json_get_integer(json, "end") == importer->rows;
    exchange_note_reporter(importer->db, machine, json_get_integer(importer->header, "at"));
    g_clear_pointer(&importer->header, json_decref);
  } else {
    importer->rows++;
    if (!is_row || !json || !importer->header || !store_row(importer->db, json, machine, import))
      import->unreadable++;
  }
  return db_check(importer->db, error);
}

gboolean results_import(Db *db, FILE *file, Import *import, GError **error) {
  Importer importer = {.db = db, .import = import};
  g_autofree char *bytes = NULL;
  size_t size = 0;
  gboolean going = TRUE;
  for (ssize_t length; going && (length = getline(&bytes, &size, file)) > 0;) {
    g_autofree char *line = text_normalise(bytes, (gsize)length);
    if (*g_strstrip(line))
      going = read_line(&importer, line, error);
  }
  json_decref(importer.header);
  import->finished = importer.headers && importer.ends == importer.headers;
  return going;
}
