#include "explain/sieve.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "build/cache.h"
#include "engine/sites.h"
#include "explain/baseline.h"
#include "probe/flags.h"

#include <string.h>

// What a candidate must do on one side.
typedef struct {
  Side side;
  Result wanted;
  gboolean debug;        // under -G
  Experiment *reference; // the whole code's, whose failure must stay
} Check;

struct Sieve {
  Home home; // with a database and a cache that last only as long as we do
  Scratch *scratch;
  Rig rig;
  const char *header;
  GArray *checks;
  guint trials;
};

void sieve_free(Sieve *sieve) {
  if (!sieve)
    return;
  for (guint i = 0; i < sieve->checks->len; i++)
    experiment_free(g_array_index(sieve->checks, Check, i).reference);
  g_array_unref(sieve->checks);
  cache_take_growth(); // of a cache that goes with us
  bench_close(sieve->rig.bench);
  catalog_free(sieve->rig.catalog);
  cell_free(sieve->rig.machine);
  scratch_free(sieve->scratch);
  g_free(sieve);
}

// Writes the candidate where it can be compiled. NULL if it is no longer this kind of probe.
static char *place(const Sieve *sieve, const char *dir, const char *text, GError **error) {
  const Probe *probe = sieve->rig.question->probe;
  g_autofree char *own = scratch_subdir(dir, error);
  g_autofree char *path = own ? g_build_filename(own, probe->file, NULL) : NULL;
  if (!path || !files_write(path, text, strlen(text), FILES_PLAIN, error))
    return NULL;
  // Its main, or its kernel, may be in one of its other files.
  for (guint i = 1; i < probe->files->len; i++) {
    const char *name = probe->files->pdata[i];
    g_autofree char *target = g_canonicalize_filename(name, probe->dir);
    g_autofree char *link = g_build_filename(own, name, NULL);
    if (!g_path_is_absolute(name) && !files_link(target, link, error))
      return NULL;
  }
  g_autoptr(Probe) loaded = probe_load(path, NULL, NULL);
  return loaded && (loaded->form == FORM_KERNEL) == (probe->form == FORM_KERNEL)
             ? g_steal_pointer(&path)
             : NULL;
}

// It is compiled from the probe's own directory, so that its includes and flags mean the same.
static Experiment *experiment_for(const Sieve *sieve, const Check *check, char *path,
                                  const char *text) {
  const Question *question = sieve->rig.question;
  g_autofree char *description = question_side_name(question, &check->side);
  Experiment *experiment = experiment_new(question, &check->side, "candidate", description);
  experiment_set_source(experiment, text);
  experiment->probe.file = path;
  experiment->trials = sieve->trials;
  experiment->build_only = question->entry->verdict->stage == STAGE_COMPILE;
  if (question->probe->language == LANGUAGE_CUDA)
    g_ptr_array_insert(experiment->variant.flags, 0, g_strdup("-I."));
  if (check->debug)
    list_add(experiment->variant.flags, "-G");
  return experiment;
}

static gboolean apply(Sieve *sieve, const Check *check, const GPtrArray *paths,
                      const GPtrArray *texts, gboolean *kept, GError **error) {
  g_autoptr(GPtrArray) experiments = LIST_OF(experiment_free);
  for (guint i = 0; i < texts->len; i++)
    if (kept[i])
      g_ptr_array_add(experiments, experiment_for(sieve, check, paths->pdata[i], texts->pdata[i]));
  sieve->rig.reference = check->reference;
  if (experiments->len && !experiments_try(&sieve->rig, experiments, error))
    return FALSE;
  for (guint i = 0, n = 0; i < texts->len; i++)
    kept[i] = kept[i] && experiment_is(experiments->pdata[n++], check->wanted);
  return TRUE;
}

gboolean sieve_try(Sieve *sieve, const GPtrArray *codes, gboolean *kept, GError **error) {
  Bench *bench = sieve->rig.bench;
  db_close(bench->db);
  bench->db = db_open(sieve->home.database, DB_WRITE, error);
  g_autofree char *dir = bench->db ? scratch_subdir(sieve->scratch->path, error) : NULL;
  g_autoptr(GPtrArray) texts = list_new();
  g_autoptr(GPtrArray) paths = list_new();
  gboolean going = dir != NULL;
  for (guint i = 0; going && i < codes->len; i++) {
    g_ptr_array_add(texts, g_strconcat(sieve->header, codes->pdata[i], NULL));
    g_ptr_array_add(paths, place(sieve, dir, texts->pdata[i], error));
    kept[i] = paths->pdata[i] != NULL;
    going = !*error;
  }
  for (guint i = 0; going && i < sieve->checks->len; i++)
    going = apply(sieve, &g_array_index(sieve->checks, Check, i), paths, texts, kept, error);
  if (dir)
    files_remove(dir);
  return going;
}

// A check that is not `needed` is dropped if the whole code does not meet it.
static gboolean add_check(Sieve *sieve, Check check, gboolean needed, const char *text,
                          GError **error) {
  g_autofree char *path = place(sieve, sieve->scratch->path, text, error);
  if (!path)
    return *error ? FALSE : error_set(error, "its directives cannot be told from its code");
  g_autoptr(Experiment) whole = experiment_for(sieve, &check, path, text);
  g_autoptr(GPtrArray) one = g_ptr_array_new();
  g_ptr_array_add(one, whole);
  sieve->rig.reference = NULL;
  if (!experiments_try(&sieve->rig, one, error))
    return FALSE;
  if (whole->result == RESULT_WAITING)
    return error_set(error, "each step runs the probe, so reduce it on a machine with a GPU");
  g_autofree char *fault = baseline_fault(whole, check.wanted);
  if (fault)
    return !needed || error_set(error, "%s", fault);
  check.reference = check.wanted == RESULT_FAILS ? g_steal_pointer(&whole) : NULL;
  g_array_append_val(sieve->checks, check);
  return TRUE;
}

// The bad side first: most candidates end there.
static gboolean add_checks(Sieve *sieve, const char *text, GError **error) {
  const Question *question = sieve->rig.question;
  const Verdict *verdict = question->entry->verdict;
  if (!add_check(sieve, (Check){.side = question->bad, .wanted = RESULT_FAILS}, TRUE, text,
                 error) ||
      !add_check(sieve, (Check){.side = question->good, .wanted = RESULT_PASSES}, TRUE, text,
                 error))
    return FALSE;
  // Or the code drifts into undefined behaviour that merely shows on one side.
  if (verdict->stage == STAGE_RUN && question->probe->language == LANGUAGE_CUDA &&
      !add_check(sieve, (Check){.side = question->good, .wanted = RESULT_PASSES, .debug = TRUE},
                 FALSE, text, error))
    return FALSE;
  FOR_EACH (Window, window, verdict->windows) {
    if (question->kind != QUESTION_REGRESSION ||
        g_strcmp0(window->first_bad, question->bad.version) != 0)
      continue;
    const Check last = {.side = {question->bad.variant, (char *)window->last_bad},
                        .wanted = RESULT_FAILS};
    const Check fixed = {.side = {question->bad.variant, (char *)window->fixed_in},
                         .wanted = RESULT_PASSES};
    if ((strcmp(window->last_bad, window->first_bad) != 0 &&
         !add_check(sieve, last, FALSE, text, error)) ||
        (window->fixed_in && !add_check(sieve, fixed, FALSE, text, error)))
      return FALSE;
  }
  return TRUE;
}

Sieve *sieve_new(Bench *bench, const Question *question, const char *header, const char *code,
                 GError **error) {
  g_autoptr(Sieve) sieve = g_new0(Sieve, 1);
  *sieve = (Sieve){.home = *bench->home,
                   .scratch = scratch_new(bench->home->temp, error),
                   .rig = {.catalog = catalog_new(bench->home), .question = question},
                   .header = header,
                   .checks = g_array_new(FALSE, FALSE, sizeof(Check)),
                   .trials = baseline_trials(question, NULL, 1)};
  if (!sieve->scratch)
    return NULL;
  sieve->home.database = ":memory:";
  sieve->home.cache = sieve->scratch->path;
  executor_rest(bench->executor); // a GPU in exclusive mode serves one process
  sieve->rig.bench = bench_open(&sieve->home, bench->threads, TRUE, error);
  if (sieve->rig.bench)
    sites_visit_like(sieve->rig.bench, question->entry->verdict->series->held);
  g_autofree char *text = g_strconcat(header, code, NULL);
  return sieve->rig.bench && add_checks(sieve, text, error) ? g_steal_pointer(&sieve) : NULL;
}
