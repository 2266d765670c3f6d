#include "explain/reduce_predicate.h"

#include "engine/pool_choice.h"
#include "explain/baseline.h"

#include "probe/load.h"
#include "probe/ptx_registers.h"

// What a candidate must do on one side.
typedef struct {
  Side side;
  Result wanted;
  const char *flags;     // to add, or NULL
  Experiment *reference; // the whole code's, whose failure must stay
} Check;

struct ReducePredicate {
  ExperimentContext context; // with a temporary runner
  const char *header;
  Probe *whole;         // as it was at the start
  GPtrArray *undefined; // the registers that it reads undefined, if it is PTX that runs; or NULL
  GArray *checks;
  guint trials;
};

void reduce_predicate_free(ReducePredicate *predicate) {
  if (!predicate)
    return;
  for (guint i = 0; i < predicate->checks->len; i++)
    experiment_free(g_array_index(predicate->checks, Check, i).reference);
  g_array_unref(predicate->checks);
  probe_free(predicate->whole);
  UNREF_LISTS(predicate->undefined);
  trial_runner_close(predicate->context.runner);
  catalog_free(predicate->context.catalog);
  cell_free(predicate->context.machine);
  g_free(predicate);
}

static gboolean is_unchanged(const CopiedFile *file, const GPtrArray *there) {
  for (guint i = 0; there && i < there->len; i++)
    if (((CopiedFile *)there->pdata[i])->bytes == file->bytes)
      return TRUE;
  return FALSE;
}

gboolean reduce_predicate_write(const Probe *probe, const char *header, const GPtrArray *files,
                                const GPtrArray *there, const char *path, gboolean is_folder,
                                GError **error) {
  g_autofree char *code = copied_file_text(files->pdata[0]);
  g_autofree char *text = g_strconcat(header, code, NULL);
  g_autofree char *name = g_strconcat("probe", strrchr(probe->file, '.'), NULL);
  g_autofree char *source = g_build_filename(path, is_folder ? name : NULL, NULL);
  g_autoptr(GPtrArray) others = g_ptr_array_new();
  for (guint i = 1; is_folder && i < files->len; i++)
    if (!is_unchanged(files->pdata[i], there))
      g_ptr_array_add(others, files->pdata[i]);
  return files_write(source, text, strlen(text), FILES_PLAIN, error) &&
         copied_files_write(others, path, error);
}

static gboolean reads_undefined_register(const ReducePredicate *predicate, const Probe *probe) {
  g_autoptr(GPtrArray) undefined =
      predicate->undefined ? ptx_registers_undefined(probe->source) : list_new();
  FOR_EACH (char, name, undefined)
    if (!list_has(predicate->undefined, name))
      return TRUE;
  return FALSE;
}

// Writes the candidate below `dir`, and loads it. NULL if it is no longer this kind of probe.
static Probe *place(const ReducePredicate *predicate, const char *dir, const GPtrArray *files,
                    GError **error) {
  const Probe *probe = predicate->context.question->probe;
  const gboolean is_folder = probe->folder || files->len > 1;
  g_autofree char *own = scratch_subdir(dir, error);
  g_autofree char *path =
      own ? g_build_filename(own, is_folder ? probe->name : probe->file, NULL) : NULL;
  if (!path ||
      !reduce_predicate_write(probe, predicate->header, files, NULL, path, is_folder, error))
    return NULL;
  g_autoptr(Probe) loaded = probe_load(path, NULL, NULL);
  const gboolean runs = predicate->context.question->answer->verdict->stage == STAGE_RUN;
  if (!loaded ||
      (runs ? loaded->kind != probe->kind : loaded->kind->launched != probe->kind->launched) ||
      reads_undefined_register(predicate, loaded))
    return NULL;
  FOR_EACH (char, axis, probe->uses)
    list_add_once(loaded->uses, axis);
  return g_steal_pointer(&loaded);
}

static Experiment *experiment_for(const ReducePredicate *predicate, const Check *check,
                                  const Probe *candidate) {
  const Question *question = predicate->context.question;
  g_autofree char *description = question_side_name(question, &check->side);
  Side side = check->side;
  FOR_EACH (Variant, variant, candidate->variants)
    if (!strcmp(variant->name, check->side.variant->name))
      side.variant = variant;
  Experiment *experiment = experiment_new(&predicate->context, &side, "candidate", description);
  experiment->probe = candidate;
  experiment->trials = predicate->trials;
  experiment->shares_process = TRUE; // a fresh one takes as long as a compile, and is not parallel
  experiment->build_only = question->answer->verdict->stage == STAGE_COMPILE;
  g_autoptr(GPtrArray) flags = list_split(check->flags, " ");
  list_extend(experiment->variant.flags, flags);
  return experiment;
}

static gboolean apply(ReducePredicate *predicate, const Check *check, const GPtrArray *probes,
                      gboolean *kept, GError **error) {
  g_autoptr(GPtrArray) experiments = LIST_OF(experiment_free);
  for (guint i = 0; i < probes->len; i++)
    if (kept[i])
      g_ptr_array_add(experiments, experiment_for(predicate, check, probes->pdata[i]));
  predicate->context.reference = check->reference;
  if (experiments->len && !experiments_try(&predicate->context, experiments, error))
    return FALSE;
  for (guint i = 0, n = 0; i < probes->len; i++)
    kept[i] = kept[i] && experiment_is(experiments->pdata[n++], check->wanted);
  return TRUE;
}

gboolean reduce_predicate_try(ReducePredicate *predicate, const GPtrArray *candidates,
                              gboolean *kept, GError **error) {
  TrialRunner *runner = predicate->context.runner;
  g_autofree char *dir =
      trial_runner_forget(runner, error) ? scratch_subdir(runner->scratch->path, error) : NULL;
  g_autoptr(GPtrArray) probes = LIST_OF(probe_free);
  gboolean going = dir != NULL;
  for (guint i = 0; going && i < candidates->len; i++) {
    g_ptr_array_add(probes, place(predicate, dir, candidates->pdata[i], error));
    kept[i] = probes->pdata[i] != NULL;
    going = !*error;
  }
  for (guint i = 0; going && i < predicate->checks->len; i++)
    going = apply(predicate, &g_array_index(predicate->checks, Check, i), probes, kept, error);
  if (dir)
    files_remove(dir);
  return going;
}

// A check that is not `needed` is dropped if the whole code does not meet it.
static gboolean add_check(ReducePredicate *predicate, Check check, gboolean needed,
                          GError **error) {
  g_autoptr(Experiment) whole = experiment_for(predicate, &check, predicate->whole);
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

// Or the code drifts into undefined behaviour that merely shows on one side. The good side must
// give the same without optimisation, and with the warnings of an unset variable and a missing
// return as errors.
static gboolean add_unoptimised_check(ReducePredicate *predicate, GError **error) {
  const Question *question = predicate->context.question;
  const gboolean is_cuda = question->probe->language == LANGUAGE_CUDA;
  Check check = {.side = question->good,
                 .wanted = RESULT_PASSES,
                 .flags = is_cuda ? "-G --diag-error=549,940" : "-O0"};
  const guint before = predicate->checks->len;
  if (!add_check(predicate, check, FALSE, error))
    return FALSE;
  check.flags = "-G";
  return predicate->checks->len > before || !is_cuda || add_check(predicate, check, FALSE, error);
}

// The bad side first: most candidates end there.
static gboolean add_checks(ReducePredicate *predicate, GError **error) {
  const Question *question = predicate->context.question;
  const Verdict *verdict = question->answer->verdict;
  if (!add_check(predicate, (Check){.side = question->bad, .wanted = RESULT_FAILS}, TRUE, error) ||
      !add_check(predicate, (Check){.side = question->good, .wanted = RESULT_PASSES}, TRUE, error))
    return FALSE;
  if (verdict->stage == STAGE_RUN && !add_unoptimised_check(predicate, error))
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
         !add_check(predicate, last, FALSE, error)) ||
        (window->fixed_in && !add_check(predicate, fixed, FALSE, error)))
      return FALSE;
  }
  return TRUE;
}

ReducePredicate *reduce_predicate_new(TrialRunner *runner, const Question *question,
                                      const char *header, const GPtrArray *files, GError **error) {
  g_autoptr(ReducePredicate) predicate = STRUCT_NEW(
      ReducePredicate, .context = {.catalog = catalog_new(runner->home), .question = question},
      .header = header, .checks = g_array_new(FALSE, FALSE, sizeof(Check)),
      .trials = baseline_trials(question, NULL, 1));
  predicate->context.runner = trial_runner_open_temporary(runner, error);
  if (!predicate->context.runner)
    return NULL;
  pool_choose_like(predicate->context.runner, question->answer->verdict->series->conditions);
  predicate->whole = place(predicate, predicate->context.runner->scratch->path, files, error);
  if (!predicate->whole)
    return *error ? NULL : error_null(error, "its directives cannot be told from its code");
  if (question->probe->language == LANGUAGE_PTX && question->answer->verdict->stage == STAGE_RUN)
    predicate->undefined = ptx_registers_undefined(predicate->whole->source);
  return add_checks(predicate, error) ? g_steal_pointer(&predicate) : NULL;
}
