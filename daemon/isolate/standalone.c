// The draft is compiled on both sides first, to see which files each reads. Its copy is then tried
// by itself, in another directory, and only a copy that behaves as the project does is kept.
#include "isolate/standalone.h"

#include "build/cache.h"
#include "catalog/axis.h"
#include "explain/baseline.h"
#include "explain/explain.h"
#include "model/version.h"
#include "probe/directives.h"
#include "probe/load.h"
#include "probe/probe_copy.h"
#include "search/verdict_text.h"

#include <sys/stat.h>

#define RECORDING_NAME "launch.bin"
enum { REPLAY_TRIALS = 20 }; // they are cheap, and a replay must not be flaky

// The toolkit of the probe's own list that stands for one side, or NULL.
static const Install *toolkit_for(Catalog *catalog, const Probe *probe, const char *version) {
  const Install *found = catalog_find(catalog, probe_toolkits(probe), version);
  g_autofree char *release = text_capture("^\\d+\\.\\d+\\.", version, 0);
  FOR_EACH (Install, install, catalog_installed(catalog, probe_toolkits(probe)))
    if (!found && release && g_str_has_prefix(install->version, release))
      found = install;
  return found;
}

// The experiments on the bad side and on the good one.
static GPtrArray *try_sides(Isolator *isolator, const Probe *probe, gboolean only_compile) {
  Question question = *isolator->context.question;
  question.probe = probe;
  question.axis = AXIS_TOOLKIT;
  ExperimentContext context = {.runner = isolator->context.runner,
                               .catalog = isolator->context.catalog,
                               .question = &question};
  GPtrArray *sides = LIST_OF(experiment_free);
  const char *const versions[] = {question.bad.version, question.good.version};
  for (size_t i = 0; i < G_N_ELEMENTS(versions); i++) {
    const Install *toolkit = toolkit_for(context.catalog, probe, versions[i]);
    const Side side = {probe->variants->pdata[0], toolkit ? toolkit->version : (char *)versions[i]};
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *description = g_strjoin(" ", probe_toolkits(probe), side.version, NULL);
    Experiment *experiment = experiment_new(&context, &side, name, description);
    experiment->build_only = only_compile || !probe->replay;
    experiment->trials = experiment->build_only ? 1 : REPLAY_TRIALS;
    g_ptr_array_add(sides, experiment);
  }
  if (!isolator->error)
    experiments_try(&context, sides, &isolator->error);
  cell_free(context.machine);
  return sides;
}

// Some headers are named by macros, so only a compile tells of them.
static GPtrArray *files_read_by(Isolator *isolator, const Probe *probe) {
  GPtrArray *files = list_new();
  g_autoptr(GPtrArray) sides = try_sides(isolator, probe, TRUE);
  FOR_EACH (Experiment, side, sides) {
    const char *key = side->task && side->task->built ? side->task->built->probe->key : NULL;
    g_autoptr(GPtrArray) read =
        key ? cache_files(builder_cache(isolator->context.runner->builder), key) : list_new();
    list_extend(files, read);
  }
  return files;
}

static Probe *write_draft(const Draft *draft, const char *title, const char *recording,
                          const char *dir, GError **error) {
  g_autoptr(GString) text = g_string_new("");
  g_autofree char *printable = text_printable(title);
  g_string_printf(text, "// probe.title: %s\n// probe.compiler: %s\n%s\n", printable,
                  compiler_names[draft->compiler],
                  recording ? "// probe.replay: " RECORDING_NAME : "// probe.stage: compile");
  directives_add_words(text, KEY_FLAGS, draft->flags);
  g_string_append(text, draft->code);
  g_autofree char *launch = g_build_filename(dir, RECORDING_NAME, NULL);
  if (!files_write_note(dir, draft->file, text->str, error) ||
      !copied_files_write(draft->headers, dir, error) ||
      (recording && !files_clone(recording, launch, g_get_real_time(), error)))
    return NULL;
  return probe_load(dir, NULL, error);
}

static GPtrArray *copy_files(Isolator *isolator, const Probe *draft, GError **error) {
  g_autoptr(GPtrArray) read = files_read_by(isolator, draft);
  g_autoptr(ProbeCopy) copy = probe_copy_new(draft, read, error);
  if (!copy)
    return NULL;
  GPtrArray *files = g_ptr_array_ref(probe_copy_files(copy));
  g_autofree char *text = probe_copy_source(copy);
  copied_file_free(files->pdata[0]);
  files->pdata[0] = copied_file_new(draft->file, text, strlen(text));
  return files;
}

// The project's error and the probe's may name other paths, but must say the same.
static gboolean is_projects_error(const Isolator *isolator, const Experiment *bad) {
  const Question *question = isolator->context.question;
  const Tally *failure = verdict_result(question->answer->verdict, question->bad.version)->failure;
  g_autofree char *words = text_capture("(?:error|fatal)[^:]*: +([^/(]{8,})", bad->reason, 1);
  const gboolean has_words = failure && text_matches("(error|fatal)[^:]*: ", failure->reason);
  return !words || !has_words || strstr(failure->reason, words) ||
         signatures_agree(failure->signature,
                          bad->signatures->len ? bad->signatures->pdata[0] : "");
}

// Gives the reason if the probe does not behave as the project does.
static char *check_sides(Isolator *isolator, const Probe *probe) {
  g_autoptr(GPtrArray) sides = try_sides(isolator, probe, FALSE);
  Experiment *bad = sides->pdata[0], *good = sides->pdata[1];
  const Trial *shown = bad->task ? bad->task->shown : NULL;
  // The project's verdict may count another stage, or a header that is gone, as the failure.
  if (!probe->replay && shown && (shown->outcome == OUTCOME_FAIL || shown->kind == KIND_MISSING))
    bad->result = RESULT_FAILS;
  char *fault = baseline_fault(good, RESULT_PASSES);
  fault = fault ? fault : baseline_fault(bad, RESULT_FAILS);
  if (!fault && (good->result == RESULT_WAITING || bad->result == RESULT_WAITING))
    return g_strdup("it needs a GPU");
  if (!fault && !probe->replay && !is_projects_error(isolator, bad))
    return g_strdup_printf("%s fails in another way: %s", bad->description, bad->reason);
  return fault;
}

static char *free_path(const Isolator *isolator, const char *parent) {
  g_autofree char *absolute = g_canonicalize_filename(parent, NULL);
  for (guint number = 1;; number++) {
    g_autofree char *suffix = number > 1 ? g_strdup_printf("-%u", number) : g_strdup("");
    g_autofree char *path =
        g_strconcat(absolute, "/", isolator->isolation->name, PROJECT_ISOLATED, suffix, NULL);
    if (lstat(path, &(struct stat){0}) != 0)
      return g_steal_pointer(&path);
  }
}

gboolean standalone_make(Isolator *isolator, const Draft *draft, const char *title,
                         const char *recording, const char *parent) {
  g_autoptr(GError) error = NULL;
  g_autofree char *work = scratch_subdir(isolator->context.runner->scratch->path, &error);
  g_autofree char *draft_dir = g_strconcat(work ? work : "", "/draft", NULL);
  g_autofree char *copy_dir = g_strconcat(work ? work : "", "/copy", NULL);
  g_autoptr(Probe) loaded = work ? write_draft(draft, title, recording, draft_dir, &error) : NULL;
  g_autoptr(GPtrArray) files = loaded ? copy_files(isolator, loaded, &error) : NULL;
  g_autoptr(Probe) copy = files && copied_files_write(files, copy_dir, &error)
                              ? probe_load(copy_dir, NULL, &error)
                              : NULL;
  if (!copy)
    return isolator_stop(isolator, "No probe could be made of it: %s", error->message);
  g_autofree char *fault = isolator->error ? NULL : check_sides(isolator, copy);
  if (fault || isolator->error)
    return isolator_stop(isolator, "By itself it does not behave as in the project%s: %s",
                         recording ? ", as when it uses a texture or code of another file" : "",
                         fault ? fault : "");
  g_autofree char *path = free_path(isolator, parent);
  if (!copied_files_write(files, path, &isolator->error)) {
    files_remove(path);
    return FALSE;
  }
  g_clear_pointer(&isolator->isolation->stopped, g_free);
  isolator->isolation->probe = g_steal_pointer(&path);
  return TRUE;
}

static void compare_windows(Isolator *isolator, const Verdict *own) {
  g_autoptr(GPtrArray) differing = list_new();
  guint compared = 0;
  FOR_EACH (VersionResult, theirs, isolator->context.question->answer->verdict->results) {
    const VersionResult *ours = verdict_result(own, theirs->version);
    if (!ours || theirs->counts_as > COUNTS_AS_BAD)
      continue;
    compared++;
    if (ours->counts_as != theirs->counts_as)
      list_add(differing, theirs->version);
  }
  g_autofree char *summary = verdict_text_summary(own);
  g_autofree char *versions = verdict_text_versions(differing);
  isolator_note(isolator, "The new probe by itself: %s.", summary);
  if (differing->len)
    isolator_note(isolator, "It does not come out as %s does on %s.", isolator->isolation->name,
                  versions);
  else if (compared)
    isolator_note(isolator, "It comes out as %s does on all %u versions that both were tried on.",
                  isolator->isolation->name, compared);
}

Explanation *standalone_explain(TrialRunner *runner, const Isolation *isolation,
                                const BisectOptions *options, GError **error) {
  g_autoptr(Catalog) catalog = catalog_new(runner->home);
  g_autoptr(Probe) probe = probe_load(isolation->probe, NULL, NULL);
  const Install *good = probe ? toolkit_for(catalog, probe, isolation->good) : NULL;
  const Install *bad = probe ? toolkit_for(catalog, probe, isolation->bad) : NULL;
  if (!good || !bad)
    return NULL;
  const BisectOptions sides = {.source = options->source,
                               .good = good->version,
                               .bad = bad->version,
                               .sweep.plan.arch = options->sweep.plan.arch};
  g_autoptr(Question) question = question_choose(runner, probe, NULL, &sides, &(guint){0}, NULL);
  return question ? explain_recall(runner, question, &sides, error) : NULL;
}

void standalone_examine(Isolator *isolator, const BisectOptions *options) {
  Isolation *isolation = isolator->isolation;
  TrialRunner *runner = isolator->context.runner;
  GError **error = &isolator->error;
  g_autoptr(Probe) probe = probe_load(isolation->probe, NULL, error);
  if (!probe)
    return;
  const SweepOptions sweeping = {.plan.arch = options->sweep.plan.arch};
  g_autoptr(GPtrArray) probes = list_of_one(probe);
  g_autoptr(Sweep) sweep = sweep_run(runner, isolator->context.catalog, probes, &sweeping, error);
  if (!sweep || !sweep->answers->len)
    return;
  compare_windows(isolator, ((ProbeVerdict *)sweep->answers->pdata[0])->verdict);
  g_autoptr(Explanation) explanation =
      probe->replay ? standalone_explain(runner, isolation, options, error) : NULL;
  if (!explanation)
    return;
  isolation->component = explanation->component;
  isolation->undefined_behaviour = explanation->undefined_behaviour;
  isolator_note(isolator, "%s", explanation->summary);
}
