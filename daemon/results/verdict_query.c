#include "results/verdict_query.h"

#include "catalog/axis.h"
#include "catalog/releases.h"
#include "db/exchange.h"
#include "db/questions.h"
#include "db/rows.h"
#include "db/trials.h"
#include "model/version.h"
#include "probe/corpus.h"
#include "probe/load.h"
#include "probe/scan.h"
#include "results/cell_filter.h"
#include "results/current_builds.h"
#include "search/verdict_text.h"

void probe_verdict_free(ProbeVerdict *answer) {
  if (!answer)
    return;
  verdict_free(answer->verdict);
  g_ptr_array_unref(answer->cell_counts);
  FREE_ALL(answer->tags, answer->workaround, answer->probe, answer->variant, answer->title,
           answer->link, answer->list, answer->note, answer->content, answer->path, answer);
}

ProbeVerdict *probe_verdict_new(Db *db, const Row *row, GPtrArray *cell_counts, Series *series,
                                const char *bad) {
  const char *list = axis_version_list(series->axis, row->toolkits);

  const TrialLookup lookup = trials_lookup(db);
  return STRUCT_NEW(ProbeVerdict, .probe = g_strdup(row->probe), .variant = g_strdup(row->variant),
                    .title = g_strdup(row->title), .link = g_strdup(row->link),
                    .content = g_strdup(row->content), .path = g_strdup(row->path), .row = row->id,
                    .list = g_strdup(list), .tags = g_strdup(row->tags),
                    .workaround = g_strdup(row->workaround),
                    .verdict = verdict_decide(series, row->has_symptom, bad, &lookup),
                    .cell_counts = g_ptr_array_ref(cell_counts),
                    .note = *row->options ? g_strconcat("Swept with ", row->options, NULL) : NULL);
}

const Variant *probe_verdict_variant(const ProbeVerdict *answer, const Probe *probe) {
  FOR_EACH (Variant, variant, probe->variants)
    if (!strcmp(variant->name, answer->variant))
      return variant;
  return NULL;
}

// What is known of one list of versions. It is read from the disk, so rows share it.
typedef struct {
  Order *order;
  // NULL for toolkits and their parts: they are identified by running them, and a query only reads.
  CurrentBuilds *current;
  gboolean is_opaque;
} KnownVersions;

static KnownVersions *known_versions_new(Catalog *catalog, const char *list) {
  return STRUCT_NEW(KnownVersions, .order = catalog_known(catalog_home(catalog), list),
                    .current = releases_cover(list) || axis_part(catalog_home(catalog), list)
                                   ? NULL
                                   : current_builds_new(catalog, list),
                    .is_opaque = catalog_is_opaque(catalog_home(catalog), list));
}

static void known_versions_free(KnownVersions *known) {
  order_unref(known->order);
  current_builds_free(known->current);
  g_free(known);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownVersions, known_versions_free)

// Drops the cells that the list has no place for, or that are out of date.
static void keep_listed(GPtrArray *cell_counts, const KnownVersions *known, const char *axis) {
  if (known->current)
    current_builds_filter(known->current, axis, cell_counts);
  for (guint i = known->is_opaque ? cell_counts->len : 0; i-- > 0;) {
    const char *version = cell_version(((CellCounts *)cell_counts->pdata[i])->cell, axis);
    if (*version && !order_has(known->order, version))
      g_ptr_array_remove_index(cell_counts, i);
  }
}

ProbeVerdict *verdict_query_row(Db *db, Catalog *catalog, const Row *row, const char *axis,
                                const Cell *like, json_t *at) {
  g_autoptr(GPtrArray) cell_counts = trials_records(db, row->id);
  cell_filter_at(cell_counts, catalog_home(catalog), row->toolkits, at);
  g_autoptr(KnownVersions) known =
      known_versions_new(catalog, axis_version_list(axis, row->toolkits));
  keep_listed(cell_counts, known, axis);
  return probe_verdict_new(db, row, cell_counts,
                           series_under(cell_counts, axis, known->order, like), NULL);
}

typedef struct {
  Db *db;
  const Home *home;
  Catalog *catalog;
  const VerdictQuery *query;
  GPtrArray *answers;
  GHashTable *known; // list -> KnownVersions
  json_t *pool;      // for trials_records_pooled()
  gboolean unknown;
  gboolean only_with_driver; // leaves out the variants that never meet a driver
  GHashTable *seen;          // borrowed; the probes that were added, by name and content; or NULL
} VerdictReader;

static VerdictReader reader_of(Db *db, const Home *home, const VerdictQuery *query) {
  return (VerdictReader){.db = db,
                         .home = home,
                         .catalog = catalog_new(home),
                         .query = query,
                         .answers = LIST_OF(probe_verdict_free),
                         .known = TABLE_OF(known_versions_free),
                         .pool = json_object()};
}

static void reader_clear(VerdictReader *reader) {
  g_hash_table_unref(reader->known);
  catalog_free(reader->catalog);
  g_ptr_array_unref(reader->answers);
  json_decref(reader->pool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VerdictReader, reader_clear)

static const KnownVersions *known_versions_of(VerdictReader *reader, const char *list) {
  if (!g_hash_table_contains(reader->known, list))
    g_hash_table_insert(reader->known, g_strdup(list), known_versions_new(reader->catalog, list));
  return g_hash_table_lookup(reader->known, list);
}

// One row to read.
typedef struct {
  const Row *row;
  const GPtrArray *uses; // the axes that its probe names
  const char *axis;      // the one to look along; NULL for each of those
  const char *note;      // for its verdicts, or NULL
} RowQuery;

static void add_axis(VerdictReader *reader, const RowQuery *wanted, const char *axis) {
  const Row *row = wanted->row;
  // Each axis drops other cells, which an earlier one's verdicts may still borrow.
  g_autoptr(GPtrArray) cell_counts = trials_records_pooled(reader->db, row->id, reader->pool);
  cell_filter_at(cell_counts, reader->home, row->toolkits, reader->query->at);
  g_autoptr(GPtrArray) axes = list_copy(wanted->uses);
  list_add(axes, axis);
  cell_filter_axes(cell_counts, axes, reader->query->at);
  const KnownVersions *known = known_versions_of(reader, axis_version_list(axis, row->toolkits));
  keep_listed(cell_counts, known, axis);
  g_autoptr(GPtrArray) current =
      series_current(cell_counts, axis, known->order, reader->query->as_written);
  g_autoptr(Cell) blank = cell_new(row->id);
  if (!current->len)
    g_ptr_array_add(current, series_under(cell_counts, axis, known->order, blank));
  while (current->len) {
    ProbeVerdict *answer =
        probe_verdict_new(reader->db, row, cell_counts, g_ptr_array_steal_index(current, 0), NULL);
    if (wanted->note)
      trial_set_text(&answer->note, wanted->note);
    g_ptr_array_add(reader->answers, answer);
  }
}

static gboolean is_axis(const Home *home, const GPtrArray *uses, const char *axis) {
  return list_has(uses, axis) || catalog_has_axis(home, axis);
}

static gboolean add_row(VerdictReader *reader, const RowQuery *wanted, GError **error) {
  if (wanted->axis && !is_axis(reader->home, wanted->uses, wanted->axis)) {
    g_autofree char *uses = list_join(wanted->uses, " ");
    reader->unknown = TRUE;
    return error_set(error, "%s does not use an axis '%s'; it uses: %s", wanted->row->probe,
                     wanted->axis, uses);
  }
  if (wanted->axis)
    add_axis(reader, wanted, wanted->axis);
  else
    FOR_EACH (char, axis, wanted->uses)
      add_axis(reader, wanted, axis);
  return TRUE;
}

// The stored row of a variant as the probe is loaded, or NULL.
static const Row *stored_row(const GPtrArray *stored, const Probe *probe, const Variant *variant) {
  FOR_EACH (Row, row, stored)
    if (!strcmp(row->variant, variant->name) && !strcmp(row->content, probe->content) &&
        !strcmp(row->options, probe->options))
      return row;
  return NULL;
}

static const char *why_untried(const GPtrArray *stored, const Probe *probe,
                               const Variant *variant) {
  const char *why = NULL;
  FOR_EACH (Row, row, stored) {
    if (strcmp(row->variant, variant->name) != 0)
      continue;
    if (!strcmp(row->options, probe->options))
      return "Its files have changed since it was last swept.";
    why = "It has only been swept with other options.";
  }
  return why;
}

// `note` says how the probe was asked about, or is NULL.
static gboolean add_loaded(VerdictReader *reader, const Probe *probe, const char *axis,
                           const char *note, GError **error) {
  g_autoptr(GPtrArray) stored = rows_of_probe(reader->db, probe->name);
  const guint first = reader->answers->len;
  FOR_EACH (Variant, variant, probe->variants) {
    if (reader->only_with_driver && !probe_meets_driver(probe, variant))
      continue;
    const Row *row = stored_row(stored, probe, variant);
    g_autoptr(Row) untried = row ? NULL : probe_row_new(probe, variant);
    const char *why = row ? NULL : why_untried(stored, probe, variant);
    g_autofree char *both = why && note ? g_strconcat(why, " ", note, NULL) : NULL;
    RowQuery wanted = {row ? row : untried, probe->uses, axis, why ? why : note};
    if (both)
      wanted.note = both;
    if (!add_row(reader, &wanted, error))
      return FALSE;
  }
  for (guint i = first; i < reader->answers->len; i++)
    trial_set_text(&((ProbeVerdict *)reader->answers->pdata[i])->path, probe->path);
  return TRUE;
}

Probe *verdict_query_load_as_asked(Db *db, const Home *home, const char *path,
                                   const Overrides *overrides, char **axis, char **note,
                                   GError **error) {
  g_autoptr(Probe) probe = probe_load(path, overrides, error);
  if (!probe)
    return NULL;
  g_autoptr(LastQuestion) last = questions_last(db, probe->name, probe->path);
  g_autoptr(GPtrArray) taken = list_new();
  if (*last->options && !overrides_given(overrides)) {
    // The probe may since have been edited into a form that does not take them.
    Probe *as_asked = probe_load_with_options(path, last->options, NULL);
    if (as_asked) {
      probe_free(probe);
      probe = as_asked;
      list_add(taken, last->options);
    }
  }
  if (*last->axis && !*axis && is_axis(home, probe->uses, last->axis)) {
    *axis = g_strdup(last->axis);
    list_addf(taken, "--axis %s", last->axis);
  }
  g_autofree char *words = list_join(taken, " ");
  *note = taken->len ? g_strdup_printf("As last asked, with %s", words) : NULL;
  return g_steal_pointer(&probe);
}

static gboolean add_path(VerdictReader *reader, const char *path, const char *variant,
                         GError **error) {
  const VerdictQuery *query = reader->query;
  g_autofree char *axis = g_strdup(query->axis);
  g_autofree char *note = NULL;
  g_autoptr(Probe) probe =
      query->as_written ? probe_load(path, NULL, error)
                        : verdict_query_load_as_asked(reader->db, reader->home, path,
                                                      &query->overrides, &axis, &note, error);
  if (!probe)
    return FALSE;
  // A copy of a probe in another directory has the same trials, and would be counted twice.
  if (reader->seen &&
      !g_hash_table_add(reader->seen, g_strconcat(probe->name, "/", probe->content, NULL)))
    return TRUE;
  reader->unknown = variant && !corpus_pick_variant(probe, variant, error);
  return !reader->unknown && add_loaded(reader, probe, axis, note, error);
}

static gboolean has_answer(const GPtrArray *answers, guint count, const json_t *imported) {
  for (guint i = 0; i < count; i++) {
    const ProbeVerdict *answer = answers->pdata[i];
    if (json_says(imported, "probe", answer->probe) &&
        json_says(imported, "content", answer->content))
      return TRUE;
  }
  return FALSE;
}

// Adds the imported probes, or those of one `name`, whose files are not among the answers already.
static void add_imported(VerdictReader *reader, const char *name, const char *variant) {
  g_autoptr(json_t) all = json_pack("{so}", "probes", exchange_probes(reader->db, name));
  const guint own = reader->answers->len;
  FOR_JSON (imported, all, "probes") {
    if (has_answer(reader->answers, own, imported))
      continue;
    g_autoptr(GPtrArray) stored = rows_of_probe(reader->db, json_get_text(imported, "probe"));
    g_autofree char *note =
        g_strconcat("Imported from ", json_get_text(imported, "machines"), NULL);
    FOR_EACH (Row, row, stored) {
      g_autoptr(GPtrArray) uses = list_split(row->axes, " ");
      if (json_says(imported, "content", row->content) && !*row->options &&
          (!variant || !strcmp(row->variant, variant)) &&
          (!reader->query->axis || is_axis(reader->home, uses, reader->query->axis)))
        add_row(reader, &(RowQuery){row, uses, reader->query->axis, note}, NULL);
    }
  }
}

// A probe that was swept by path, or has since been deleted, is known by what was stored.
static gboolean add_stored(VerdictReader *reader, const char *name, const char *variant,
                           GError **error) {
  g_autoptr(GPtrArray) stored = rows_of_probe(reader->db, name);
  const Row *latest = stored->len ? stored->pdata[0] : NULL;
  FOR_EACH (Row, row, stored) { // an imported row has no path
    if (*row->path && g_file_test(row->path, G_FILE_TEST_EXISTS))
      return add_path(reader, row->path, variant, error);
    if (*row->path)
      break;
  }
  if (latest && (!*latest->options || reader->query->as_written))
    add_imported(reader, name, variant);
  if (reader->answers->len)
    return TRUE;
  FOR_EACH (Row, row, stored) {
    g_autoptr(GPtrArray) uses = list_split(row->axes, " ");
    const RowQuery wanted = {row, uses, reader->query->axis,
                             *row->path ? "Its file is gone; this is from its last sweep." : NULL};
    if (latest && !strcmp(row->content, latest->content) &&
        !strcmp(row->options, latest->options) && (!variant || !strcmp(row->variant, variant)) &&
        !add_row(reader, &wanted, error))
      return FALSE;
  }
  if (reader->answers->len || !db_check(reader->db, error))
    return reader->answers->len > 0;
  reader->unknown = TRUE;
  return latest ? error_set(error, "%s has no variant '%s'", name, variant)
                : corpus_unknown(reader->query->probes_dir, name, error);
}

char *verdict_query_find(Db *db, const char *probes_dir, const char *pick, char **variant,
                         GError **error) {
  g_autofree char *name = NULL;
  char *path = corpus_resolve(probes_dir, pick, FALSE, &name, variant);
  if (path)
    return path;
  g_autoptr(GPtrArray) stored = rows_of_probe(db, name);
  const Row *latest = stored->len ? stored->pdata[0] : NULL;
  if (latest && g_file_test(latest->path, G_FILE_TEST_EXISTS))
    return g_strdup(latest->path);
  corpus_unknown(probes_dir, name, error);
  return NULL;
}

GPtrArray *verdict_query_probe(Db *db, const Home *home, const VerdictQuery *query,
                               const char *pick, gboolean *unknown, GError **error) {
  g_auto(VerdictReader) reader = reader_of(db, home, query);
  g_autofree char *target = NULL;
  g_autofree char *variant = NULL;
  g_autofree char *path =
      corpus_resolve(query->probes_dir, pick, query->names_only, &target, &variant);
  const gboolean read =
      path ? add_path(&reader, path, variant, error) : add_stored(&reader, target, variant, error);
  if (read && reader.answers->len && !overrides_given(&query->overrides))
    add_imported(&reader, ((ProbeVerdict *)reader.answers->pdata[0])->probe, variant);
  if (unknown)
    *unknown = reader.unknown;
  return read && db_check(db, error) ? g_ptr_array_ref(reader.answers) : NULL;
}

GPtrArray *verdict_query_all(Db *db, const Home *home, const VerdictQuery *query,
                             GPtrArray *problems, GError **error) {
  VerdictQuery as_written = *query;
  as_written.as_written = TRUE;
  g_auto(VerdictReader) reader = reader_of(db, home, &as_written);
  reader.only_with_driver = query->axis != NULL;
  g_autoptr(Scan) scan = scan_probes(query->probes_dir, TRUE);
  list_extend(problems, scan->problems);
  g_autoptr(GPtrArray) stored = query->only_directory ? list_new() : rows_paths(db);
  list_extend(scan->paths, stored);
  g_autoptr(GHashTable) files = TABLE_OF(NULL), probes = TABLE_OF(NULL);
  reader.seen = probes;
  FOR_EACH (char, path, scan->paths) {
    char *file = files_resolve(path);
    g_autofree char *name = file && g_hash_table_add(files, file) ? probe_name_of(path) : NULL;
    g_autoptr(GError) problem = NULL;
    // A typed project whose directory is gone is like a probe that was deleted.
    if (name && !add_path(&reader, path, NULL, &problem) && !files_is_under(path, home->projects))
      list_add(problems, problem->message);
  }
  if (!query->only_directory)
    add_imported(&reader, NULL, NULL);
  return db_check(db, error) ? g_ptr_array_ref(reader.answers) : NULL;
}

GPtrArray *verdict_query_imported(Db *db, const Home *home) {
  const VerdictQuery query = {.as_written = TRUE};
  g_auto(VerdictReader) reader = reader_of(db, home, &query);
  add_imported(&reader, NULL, NULL);
  return g_ptr_array_ref(reader.answers);
}

GPtrArray *verdict_query_loaded(Db *db, const Home *home, const VerdictQuery *query,
                                const Probe *probe) {
  g_auto(VerdictReader) reader = reader_of(db, home, query);
  add_loaded(&reader, probe, query->axis, NULL, NULL);
  return g_ptr_array_ref(reader.answers);
}

GPtrArray *verdict_query_plain(Db *db, const Home *home, const VerdictQuery *query,
                               const Probe *probe) {
  GPtrArray *answers = verdict_query_loaded(db, home, query, probe);
  REMOVE_IF(ProbeVerdict, answer, answers, !answer->verdict->results->len);
  return answers;
}

// Adds the verdict of `row` along `axis` under the conditions of `cell`, unless it is there
// already.
static void add_like(VerdictReader *reader, const Row *row, const char *axis, const Cell *cell) {
  g_autoptr(ProbeVerdict) answer =
      verdict_query_row(reader->db, reader->catalog, row, axis, cell, NULL);
  FOR_EACH (ProbeVerdict, other, reader->answers)
    if (!strcmp(other->probe, answer->probe) && !strcmp(other->variant, answer->variant) &&
        !strcmp(other->list, answer->list) &&
        json_equal(other->verdict->series->conditions, answer->verdict->series->conditions))
      return;
  const gboolean only_axis = json_object_size(cell->versions) <= 2; // the driver is the other
  if (answer->verdict->results->len > 1 || only_axis)
    g_ptr_array_add(reader->answers, g_steal_pointer(&answer));
}

GPtrArray *verdict_query_of_cells(Db *db, const Home *home, const GPtrArray *cells) {
  g_auto(VerdictReader) reader = reader_of(db, home, &(VerdictQuery){0});
  g_autoptr(GHashTable) seen = TABLE_OF(NULL);
  FOR_EACH (Cell, cell, cells) {
    FOR_MEMBER (axis, unused, cell->versions) {
      g_autoptr(json_t) others = json_copy(cell->versions);
      json_object_del(others, axis);
      g_autofree char *conditions = json_line(others);
      char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s %s %s", cell->row, cell->gpu, cell->arch,
                                  conditions);
      const gboolean is_varied = strcmp(axis, AXIS_DRIVER) != 0 || !json_object_size(others);
      g_autoptr(Row) row =
          g_hash_table_add(seen, key) && is_varied ? rows_load(db, cell->row) : NULL;
      if (row && !g_str_has_suffix(row->probe, ROW_EXPERIMENT))
        add_like(&reader, row, axis, cell);
    }
  }
  return g_ptr_array_ref(reader.answers);
}

gboolean verdict_query_is_conclusive(const GPtrArray *answers) {
  FOR_EACH (ProbeVerdict, answer, answers)
    if (answer->verdict->status == STATUS_INCONCLUSIVE)
      return FALSE;
  return TRUE;
}

json_t *verdict_query_json(const GPtrArray *answers) {
  json_t *verdicts = json_array();
  FOR_EACH (ProbeVerdict, answer, answers) {
    json_t *verdict = verdict_text_json(answer->verdict, answer->variant);
    json_object_set_new(verdict, "note", json_text(answer->note));
    json_array_append_new(verdicts, verdict);
  }
  return json_pack("{ss so}", "probe", ((ProbeVerdict *)answers->pdata[0])->probe, "verdicts",
                   verdicts);
}
