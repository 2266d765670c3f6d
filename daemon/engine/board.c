#include "engine/board.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"

#include "catalog/releases.h"
#include "db/rows.h"
#include "db/trials.h"
#include "engine/current.h"
#include "engine/plan.h"
#include "engine/task.h"
#include "model/version.h"
#include "probe/corpus.h"
#include "search/wording.h"

#include <string.h>

void entry_free(Entry *entry) {
  if (!entry)
    return;
  char *texts[] = {entry->probe, entry->variant, entry->title,  entry->link,
                   entry->list,  entry->note,    entry->content};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  verdict_free(entry->verdict);
  g_ptr_array_unref(entry->records);
  g_free(entry);
}

Entry *entry_new(const Row *row, GPtrArray *records, Series *series, const char *bad) {
  const char *list = plan_list_of(series->axis, row->toolkits);

  Entry *entry = g_new0(Entry, 1);
  *entry = (Entry){.probe = g_strdup(row->probe),
                   .variant = g_strdup(row->variant),
                   .title = g_strdup(row->title),
                   .link = g_strdup(row->link),
                   .content = g_strdup(row->content),
                   .list = g_strdup(list),
                   .verdict = verdict_decide(series, row->has_symptom, bad),
                   .records = g_ptr_array_ref(records),
                   .note = *row->options ? g_strconcat("Swept with ", row->options, NULL) : NULL};
  return entry;
}

// What is known of one list of versions. Finding it out takes the disk, so rows share it.
typedef struct {
  Order *order;
  Current *current; // NULL for toolkits: they are identified by running them, and we only read
  gboolean is_opaque;
} Listing;

static Listing *listing_new(Catalog *catalog, const char *list) {
  Listing *listing = g_new0(Listing, 1);
  *listing = (Listing){.order = catalog_known(catalog_home(catalog), list),
                       .current = releases_cover(list) ? NULL : current_new(catalog, list),
                       .is_opaque = catalog_is_opaque(catalog_home(catalog), list)};
  return listing;
}

static void listing_free(Listing *listing) {
  order_unref(listing->order);
  current_free(listing->current);
  g_free(listing);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

// Drops the records that the list has no place for, or that are out of date.
static void keep_listed(GPtrArray *records, const Listing *listing, const char *axis) {
  if (listing->current)
    current_filter(listing->current, axis, records);
  for (guint i = listing->is_opaque ? records->len : 0; i-- > 0;) {
    const char *version = cell_version(((Record *)records->pdata[i])->cell, axis);
    if (*version && !order_has(listing->order, version))
      g_ptr_array_remove_index(records, i);
  }
}

Entry *board_entry(Db *db, Catalog *catalog, const Row *row, const char *axis, const Cell *like) {
  g_autoptr(GPtrArray) records = trials_records(db, row->id);
  g_autoptr(Listing) listing = listing_new(catalog, plan_list_of(axis, row->toolkits));
  keep_listed(records, listing, axis);
  return entry_new(row, records, series_under(records, axis, listing->order, like), NULL);
}

// Drops the records that --at rules out. What was only compiled holds under any driver.
static gboolean keep_at(GPtrArray *records, const Row *row, char *const *at, GError **error) {
  for (; at && *at; at++) {
    g_autofree char *axis = NULL;
    g_autofree char *typed = NULL;
    if (!plan_split_at(*at, &axis, &typed, error))
      return FALSE;
    g_autofree char *clean = version_clean(typed);
    const char *wanted = releases_compiler(plan_list_of(axis, row->toolkits), clean);
    for (guint i = records->len; i-- > 0;) {
      const char *version = cell_version(((Record *)records->pdata[i])->cell, axis);
      if (!version_within(version, wanted) && strcmp(version, typed) != 0 &&
          (*version || strcmp(axis, AXIS_DRIVER) != 0))
        g_ptr_array_remove_index(records, i);
    }
  }
  return TRUE;
}

typedef struct {
  Db *db;
  const Home *home;
  Catalog *catalog;
  const BoardQuery *query;
  GPtrArray *entries;
  GHashTable *listings; // list -> Listing
  json_t *pool;         // for trials_records_pooled()
  gboolean unknown;
  gboolean only_driven; // leaves out the variants that never meet a driver
} Reader;

static Reader reader_of(Db *db, const Home *home, const BoardQuery *query) {
  return (Reader){.db = db,
                  .home = home,
                  .catalog = catalog_new(home),
                  .query = query,
                  .entries = LIST_OF(entry_free),
                  .listings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                    (GDestroyNotify)listing_free),
                  .pool = json_object()};
}

static void reader_clear(Reader *reader) {
  g_hash_table_unref(reader->listings);
  catalog_free(reader->catalog);
  g_ptr_array_unref(reader->entries);
  json_decref(reader->pool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static const Listing *listing_of(Reader *reader, const char *list) {
  if (!g_hash_table_contains(reader->listings, list))
    g_hash_table_insert(reader->listings, g_strdup(list), listing_new(reader->catalog, list));
  return g_hash_table_lookup(reader->listings, list);
}

static gboolean add_row(Reader *reader, const Row *row, const char *note, GError **error) {
  g_autoptr(GPtrArray) axes = list_split(row->axes, " ");
  const char *asked = reader->query->axis;
  if (asked && strcmp(asked, AXIS_DRIVER) != 0 && !list_has(axes, asked) &&
      !list_has(config_axes(reader->home->config), asked)) {
    reader->unknown = TRUE;
    return error_set(error, "%s does not use an axis '%s'; it uses: %s", row->probe, asked,
                     row->axes);
  }
  for (guint i = 0; i < (asked ? 1 : axes->len); i++) {
    const char *axis = asked ? asked : axes->pdata[i];
    // Each axis drops other records, which an earlier one's entries may still borrow.
    g_autoptr(GPtrArray) records = trials_records_pooled(reader->db, row->id, reader->pool);
    if (!keep_at(records, row, reader->query->at, error))
      return FALSE;
    const Listing *listing = listing_of(reader, plan_list_of(axis, row->toolkits));
    keep_listed(records, listing, axis);
    g_autoptr(GPtrArray) current = series_current(records, axis, listing->order);
    g_autoptr(Cell) blank = cell_new(row->id);
    if (!current->len)
      g_ptr_array_add(current, series_under(records, axis, listing->order, blank));
    while (current->len) {
      Entry *entry = entry_new(row, records, g_ptr_array_steal_index(current, 0), NULL);
      if (note)
        trial_set_text(&entry->note, note);
      g_ptr_array_add(reader->entries, entry);
    }
  }
  return TRUE;
}

// The stored row of a variant as the probe's files stand now. Without options of its own, a probe
// answers with those of its latest sweep.
static const Row *current_row(const GPtrArray *stored, const Probe *probe, const Variant *variant,
                              const char *content) {
  FOR_EACH (Row, row, stored)
    if (!strcmp(row->variant, variant->name) && !strcmp(row->content, content) &&
        (!*probe->options || !strcmp(row->options, probe->options)))
      return row;
  return NULL;
}

// --flags can name include directories, and so bring more files into the probe's content.
static char *content_with(const Probe *probe, const Row *latest) {
  g_auto(GStrv) words = NULL;
  if (*probe->options || !latest || !g_shell_parse_argv(latest->options, NULL, &words, NULL) ||
      strcmp(words[0], "--flags") != 0)
    return g_strdup(probe->content);
  g_autoptr(Probe) same = probe_load(probe->path, &(Overrides){.flags = words[1]}, NULL);
  return g_strdup(same ? same->content : probe->content);
}

static gboolean add_loaded(Reader *reader, const Probe *probe, GError **error) {
  g_autoptr(GPtrArray) stored = rows_of_probe(reader->db, probe->name);
  g_autofree char *content = content_with(probe, stored->len ? stored->pdata[0] : NULL);
  FOR_EACH (Variant, variant, probe->variants) {
    if (reader->only_driven && !variant_meets_driver(probe, variant))
      continue;
    const Row *row = current_row(stored, probe, variant, content);
    Row *untried = row ? NULL : plan_row_of(probe, variant);
    gboolean has_history = FALSE;
    FOR_EACH (Row, old, stored)
      has_history |= !row && !strcmp(old->variant, variant->name);
    const gboolean added = add_row(
        reader, row ? row : untried,
        has_history ? "Its files or options have changed since it was last swept." : NULL, error);
    row_free(untried);
    if (!added)
      return FALSE;
  }
  return TRUE;
}

static gboolean add_path(Reader *reader, const char *path, const char *variant, GError **error) {
  g_autoptr(Probe) probe = probe_load(path, &reader->query->overrides, error);
  if (!probe)
    return FALSE;
  reader->unknown = variant && !corpus_pick_variant(probe, variant, error);
  return !reader->unknown && add_loaded(reader, probe, error);
}

// A probe that was swept by path, or has since been deleted, is known by what was stored.
static gboolean add_stored(Reader *reader, const char *name, const char *variant, GError **error) {
  g_autoptr(GPtrArray) stored = rows_of_probe(reader->db, name);
  const Row *latest = stored->len ? stored->pdata[0] : NULL;
  if (latest && g_file_test(latest->path, G_FILE_TEST_EXISTS))
    return add_path(reader, latest->path, variant, error);
  FOR_EACH (Row, row, stored)
    if (latest && !strcmp(row->content, latest->content) &&
        !strcmp(row->options, latest->options) && (!variant || !strcmp(row->variant, variant)) &&
        !add_row(reader, row, "Its file is gone; this is from its last sweep.", error))
      return FALSE;
  if (reader->entries->len || !db_check(reader->db, error))
    return reader->entries->len > 0;
  reader->unknown = TRUE;
  return latest ? error_set(error, "%s has no variant '%s'", name, variant)
                : corpus_unknown(reader->query->probes_dir, name, error);
}

GPtrArray *board_probe(Db *db, const Home *home, const BoardQuery *query, const char *pick,
                       gboolean *unknown, GError **error) {
  g_auto(Reader) reader = reader_of(db, home, query);
  g_autofree char *target = NULL;
  g_autofree char *variant = NULL;
  g_autofree char *path =
      corpus_resolve(query->probes_dir, pick, query->names_only, &target, &variant);
  const gboolean read =
      path ? add_path(&reader, path, variant, error) : add_stored(&reader, target, variant, error);
  if (unknown)
    *unknown = reader.unknown;
  return read && db_check(db, error) ? g_ptr_array_ref(reader.entries) : NULL;
}

static GPtrArray *read_all(Db *db, const Home *home, const BoardQuery *query, GPtrArray *problems,
                           GError **error) {
  g_auto(Reader) reader = reader_of(db, home, query);
  reader.only_driven = query->axis != NULL;
  g_autoptr(GPtrArray) paths = corpus_paths(query->probes_dir);
  g_autoptr(GPtrArray) stored = rows_paths(db);
  list_extend(paths, stored);
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  FOR_EACH (char, path, paths) {
    char *name = g_file_test(path, G_FILE_TEST_EXISTS) ? probe_name_of(path) : NULL;
    g_autoptr(GError) problem = NULL;
    if (name && g_hash_table_add(names, name) && !add_path(&reader, path, NULL, &problem))
      list_add(problems, problem->message);
  }
  return db_check(db, error) ? g_ptr_array_ref(reader.entries) : NULL;
}

GPtrArray *board_all(Db *db, const Home *home, const char *probes_dir, GPtrArray *problems,
                     GError **error) {
  return read_all(db, home, &(BoardQuery){.probes_dir = probes_dir}, problems, error);
}

GPtrArray *board_drivers(Db *db, const Home *home, const char *probes_dir, GPtrArray *problems,
                         GError **error) {
  return read_all(db, home, &(BoardQuery){.probes_dir = probes_dir, .axis = AXIS_DRIVER}, problems,
                  error);
}

GPtrArray *board_plain(Db *db, const Home *home, const BoardQuery *query, const Probe *probe) {
  g_auto(Reader) reader = reader_of(db, home, query);
  g_autoptr(GPtrArray) stored = rows_of_probe(db, probe->name);
  FOR_EACH (Variant, variant, probe->variants)
    FOR_EACH (Row, row, stored)
      if (!strcmp(row->variant, variant->name) && !strcmp(row->content, probe->content) &&
          !strcmp(row->options, probe->options))
        add_row(&reader, row, NULL, NULL);
  return g_ptr_array_ref(reader.entries);
}

gboolean board_is_conclusive(const GPtrArray *entries) {
  FOR_EACH (Entry, entry, entries)
    if (entry->verdict->status == STATUS_INCONCLUSIVE)
      return FALSE;
  return TRUE;
}

json_t *board_json(const GPtrArray *entries) {
  json_t *verdicts = json_array();
  FOR_EACH (Entry, entry, entries) {
    json_t *verdict = wording_json(entry->verdict, entry->variant);
    json_object_set_new(verdict, "note", json_text(entry->note));
    json_array_append_new(verdicts, verdict);
  }
  return json_pack("{ss so}", "probe", ((Entry *)entries->pdata[0])->probe, "verdicts", verdicts);
}
