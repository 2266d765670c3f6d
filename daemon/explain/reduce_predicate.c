#include "explain/reduce_predicate.h"

#include "engine/pool_choice.h"
#include "explain/baseline.h"
#include "probe/flags.h"
#include "probe/load.h"

// What a candidate must do on one side.
typedef struct {
  Side side;
  Result wanted;
  gboolean debug;        // under -G
  Experiment *reference; // the whole code's, whose failure must stay
} Check;

struct ReducePredicate {
  ExperimentContext context; // with a temporary runner
  const char *header;
  GArray *checks;
  guint trials;
};

void reduce_predicate_free(ReducePredicate *predicate) {
  if (!predicate)
    return;
  for (guint i = 0; i < predicate->checks->len; i++)
    experiment_free(g_array_index(predicate->checks, Check, i).reference);
  g_array_unref(predicate->checks);
  trial_runner_close(predicate->context.runner);
  catalog_free(predicate->context.catalog);
  cell_free(predicate->context.machine);
  g_free(predicate);
}

// Writes the candidate where it can be compiled. NULL if it is no longer this kind of probe.
static char *place(const ReducePredicate *predicate, const char *dir, const char *text,
                   GError **error) {
  const Probe *probe = predicate->context.question->probe;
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
  return loaded && loaded->kind->launched == probe->kind->launched ? g_steal_pointer(&path) : NULL;
}

// It is compiled from the probe's own directory, so that its includes and flags mean the same.
static Experiment *experiment_for(const ReducePredicate *predicate, const Check *check, char *path,
                                  const char *text) {
  const Question *question = predicate->context.question;
  g_autofree char *description = question_side_name(question, &check->side);
  Experiment *experiment =
      experiment_new(&predicate->context, &check->side, "candidate", description);
  experiment_set_source(experiment, text)->file = path;
  experiment->trials = predicate->trials;
  experiment->build_only = question->answer->verdict->stage == STAGE_COMPILE;
  if (question->probe->language == LANGUAGE_CUDA)
    g_ptr_array_insert(experiment->variant.flags, 0, g_strdup("-I."));
  if (check->debug)
    list_add(experiment->variant.flags, "-G");
  return experiment;
}

static gboolean apply(ReducePredicate *predicate, const Check *check, const GPtrArray *paths,
                      const GPtrArray *texts, gboolean *kept, GError **error) {
  g_autoptr(GPtrArray) experiments = LIST_OF(experiment_free);
  for (guint i = 0; i < texts->len; i++)
    if (kept[i])
      g_ptr_array_add(experiments,
                      experiment_for(predicate, check, paths->pdata[i], texts->pdata[i]));
  predicate->context.reference = check->reference;
  if (experiments->len && !experiments_try(&predicate->context, experiments, error))
    return FALSE;
  for (guint i = 0, n = 0; i < texts->len; i++)
    kept[i] = kept[i] && experiment_is(experiments->pdata[n++], check->wanted);
  return TRUE;
}

gboolean reduce_predicate_try(ReducePredicate *predicate, const GPtrArray *codes, gboolean *kept,
                              GError **error) {
  TrialRunner *runner = predicate->context.runner;
  g_autofree char *dir =
      trial_runner_forget(runner, error) ? scratch_subdir(runner->scratch->path, error) : NULL;
  g_autoptr(GPtrArray) texts = list_new();
  g_autoptr(GPtrArray) paths = list_new();
  gboolean going = dir != NULL;
  for (guint i = 0; going && i < codes->len; i++) {
    g_ptr_array_add(texts, g_strconcat(predicate->header, codes->pdata[i], NULL));
    g_ptr_array_add(paths, place(predicate, dir, texts->pdata[i], error));
    kept[i] = paths->pdata[i] != NULL;
    going = !*error;
  }
  for (guint i = 0; going && i < predicate->checks->len; i++)
    going =
        apply(predicate, &g_array_index(predicate->checks, Check, i), paths, texts, kept, error);
  if (dir)
    files_remove(dir);
  return going;
}

// A check that is not `needed` is dropped if the whole code does not meet it.
static gboolean add_check(ReducePredicate *predicate, Check check, gboolean needed,
                          const char *text, GError **error) {
  g_autofree char *path = place(predicate, predicate->context.runner->scratch->path, text, error);
  if (!path)
    return *error ? FALSE : error_set(error, "its directives cannot be told from its code");
  g_autoptr(Experiment) whole = experiment_for(predicate, &check, path, text);
  g_autoptr(GPtrArray) one = list_of_one(whole);
  predicate->context.reference = NULL;
  if (!experiments_try(&predicate->context, one, error))
    return FALSE;
  if (whole->result == RESULT_WAITING)
    return error_set(error, "each step runs the probe, so reduce it on a machine with a GPU");
  g_autofree char *fault = baseline_fault(whole, check.wanted);
  if (fault)
    return !needed || error_set(error, "%s", fault);
  check.reference = check.wanted == RESULT_FAILS ? g_steal_pointer(&whole) : NULL;
  g_array_append_val(predicate->checks, check);
  return TRUE;
}

// The bad side first: most candidates end there.
static gboolean add_checks(ReducePredicate *predicate, const char *text, GError **error) {
  const Question *question = predicate->context.question;
  const Verdict *verdict = question->answer->verdict;
  if (!add_check(predicate, (Check){.side = question->bad, .wanted = RESULT_FAILS}, TRUE, text,
                 error) ||
      !add_check(predicate, (Check){.side = question->good, .wanted = RESULT_PASSES}, TRUE, text,
                 error))
    return FALSE;
  // Or the code drifts into undefined behaviour that merely shows on one side.
  if (verdict->stage == STAGE_RUN && question->probe->language == LANGUAGE_CUDA &&
      !add_check(predicate, (Check){.side = question->good, .wanted = RESULT_PASSES, .debug = TRUE},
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
         !add_check(predicate, last, FALSE, text, error)) ||
        (window->fixed_in && !add_check(predicate, fixed, FALSE, text, error)))
      return FALSE;
  }
  return TRUE;
}

ReducePredicate *reduce_predicate_new(TrialRunner *runner, const Question *question,
                                      const char *header, const char *code, GError **error) {
  g_autoptr(ReducePredicate) predicate = STRUCT_NEW(
      ReducePredicate, .context = {.catalog = catalog_new(runner->home), .question = question},
      .header = header, .checks = g_array_new(FALSE, FALSE, sizeof(Check)),
      .trials = baseline_trials(question, NULL, 1));
  predicate->context.runner = trial_runner_open_temporary(runner, error);
  if (!predicate->context.runner)
    return NULL;
  pool_choose_like(predicate->context.runner, question->answer->verdict->series->conditions);
  g_autofree char *text = g_strconcat(header, code, NULL);
  return add_checks(predicate, text, error) ? g_steal_pointer(&predicate) : NULL;
}
