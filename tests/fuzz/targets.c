#include "targets.h"

#include "base/config.h"
#include "base/files.h"
#include "base/list.h"
#include "base/schedule.h"
#include "base/text.h"
#include "catalog/manifest.h"
#include "catalog/releases.h"
#include "catalog/version_selection.h"
#include "db/packs.h"
#include "db/rows.h"
#include "db/trials.h"
#include "engine/pack_io.h"
#include "model/version.h"
#include "probe/directives.h"
#include "probe/flags.h"
#include "probe/load.h"
#include "search/verdict_text.h"

#include <string.h>

typedef struct {
  const char *text; // ends in a zero, and may hold others
  size_t size;
} Input;

static char *as_file(Input input, const char *name) {
  char *path = g_build_filename(g_getenv("FUZZ_DIR"), name, NULL);
  files_remove(path);
  g_assert_true(files_write(path, input.text, input.size, FILES_PLAIN, NULL));
  return path;
}

static void directives(Input input) {
  static const char *const names[] = {"a.cu", "a.ptx", "a.sh", "a.py"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *path = as_file(input, names[i]);
    g_autoptr(GError) error = NULL;
    g_autoptr(Probe) probe = probe_load(path, NULL, &error);
    g_assert_true(!probe != !error);
    if (!probe)
      continue;
    g_autofree char *code = NULL;
    g_free(directives_lift(probe, &(Overrides){0}, 0, &code));
    FOR_EACH (Variant, variant, probe->variants) {
      g_ptr_array_unref(flags_groups(variant->flags));
      g_free(build_spec_arch(probe, variant, NULL));
    }
  }
}

static int sign(int value) { return (value > 0) - (value < 0); }

static void versions(Input input) {
  g_autoptr(GPtrArray) words = list_split(input.text, "\n");
  g_ptr_array_set_size(words, (int)MIN(words->len, 4));
  g_autoptr(GPtrArray) known = releases_versions(LIST_NVCC);
  FOR_EACH (char, a, words) {
    FOR_EACH (char, b, words) {
      g_assert_cmpint(sign(version_compare(a, b)), ==, -sign(version_compare(b, a)));
      FOR_EACH (char, c, words)
        g_assert_false(version_compare(a, b) < 0 && version_compare(b, c) < 0 &&
                       version_compare(a, c) >= 0);
      g_autoptr(Requirement) requirement = requirement_parse(a);
      if (requirement)
        requirement_holds(requirement, b);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) chosen = selection_resolve(LIST_NVCC, known, a, "here", &error);
    g_assert_true(!chosen != !error);
    for (guint i = 0; chosen && i < chosen->len; i++)
      g_assert_true(list_has(known, chosen->pdata[i]));
  }
}

static gint64 add_pack(Db *db) {
  Row row = {0,  "p",        "default",    "", "", "",    "",  "",
             "", LIST_NVRTC, AXIS_TOOLKIT, "", "", FALSE, NULL};
  rows_save(db, &row, 1);
  packs_add(db, "pack", 1);
  for (int job = 0; job < 3; job++) {
    g_autoptr(Cell) cell = cell_new(row.id);
    cell_pin(cell, AXIS_TOOLKIT, (char[]){(char)('1' + job), 0}, "");
    cells_save(db, cell, 1);
    packs_add_job(db, "pack", job, cell, NULL);
  }
  return row.id;
}

// A worker's lines, all the way to a verdict.
static void results(Input input) {
  g_autofree char *path = as_file(input, "results");
  g_autoptr(Db) db = db_open(":memory:", DB_WRITE, NULL);
  const gint64 row = add_pack(db);
  Import first = {0}, second = {0};
  g_autoptr(GError) error = NULL;
  const gboolean imported = pack_io_import(db, path, &first, &error);
  g_assert_true(imported == !error && db_check(db, NULL));
  g_assert_true(pack_io_import(db, path, &second, NULL) == imported &&
                (!imported || !second.added));
  g_autoptr(GPtrArray) records = trials_records(db, row);
  const TrialLookup lookup = trials_lookup(db);
  g_autoptr(Order) order = order_new(list_new());
  g_autoptr(GPtrArray) all = series_current(records, AXIS_TOOLKIT, order, FALSE);
  g_assert_true(imported || !all->len);
  while (all->len) {
    g_autoptr(Verdict) verdict =
        verdict_decide(g_ptr_array_steal_index(all, 0), FALSE, NULL, &lookup);
    g_autoptr(json_t) json = verdict_text_json(verdict, "default");
    g_assert_nonnull(json);
  }
}

static void manifest(Input input) {
  static const char *const components[] = {"cuda_nvcc", "cuda_cccl", "cuda_compat"};
  g_autoptr(json_t) json = json_loadb(input.text, input.size, 0, NULL);
  const Manifest whole = {"http://mirror/", "13.3.0", json, MANIFEST_X86};
  for (size_t i = 0; i < G_N_ELEMENTS(components); i++) {
    Download download = {0};
    manifest_version(&whole, components[i]);
    if (manifest_archive(&whole, components[i], &download, NULL))
      g_assert_true(g_str_has_prefix(download.url, whole.mirror) && !strstr(download.url, "/../") &&
                    strspn(download.sha256, "0123456789abcdef") == 64 && !download.sha256[64] &&
                    download.size > 0);
    g_free(download.url);
    g_free(download.sha256);
  }
}

static void config(Input input) {
  g_autofree char *path = as_file(input, "cubisect.ini");
  g_autoptr(GError) error = NULL;
  Config *loaded = config_load(path, path, &error);
  g_assert_true(!loaded != !error);
  Schedule schedule;
  if (loaded && schedule_parse(&schedule, config_get(loaded, NULL, "schedule"), NULL))
    g_assert_cmpint(schedule_next(&schedule, G_TIME_SPAN_DAY), >=, 0);
  g_free(loaded ? config_get_path(loaded, NULL, "probes") : NULL);
  config_free(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *const names[] = {"directives", "versions", "results",
                                      "manifest",   "config",   NULL};
  static void (*const targets[])(Input) = {directives, versions, results, manifest, config};
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  const int target = text_index(g_getenv("FUZZ_TARGET"), names);
  g_assert_cmpint(target, >=, 0);
  g_autoptr(GString) text = g_string_new_len(size ? (const char *)data : "", (gssize)size);
  targets[target]((Input){text->str, size});
  return 0;
}
