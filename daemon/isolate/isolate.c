// The stages, each of which may end it:
//   1. A project is built on the bad side through the compiler wrapper. If a command fails, that
//      command becomes the probe.
//   2. Files: objects of the two toolkits are mixed (guilty_files.h).
//   3. Kernels: those of the guilty files, or else all, are swapped at launch (guilty_kernels.h).
//   4. The first launch that differs is recorded, and becomes a replay probe (standalone.h).
#include "isolate/isolate.h"

#include "base/digest.h"
#include "build/cache.h"
#include "catalog/axis.h"
#include "db/explanations.h"
#include "explain/baseline.h"
#include "isolate/guilty_files.h"
#include "isolate/standalone.h"
#include "model/tree_notes.h"
#include "search/verdict_text.h"

static void isolator_clear(Isolator *isolator) {
  catalog_free(isolator->context.catalog);
  cell_free(isolator->context.machine);
  isolation_free(isolator->isolation);
  json_decref(isolator->results);
  g_clear_error(&isolator->error);
  FREE_ALL(isolator->dir, isolator->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Isolator, isolator_clear)

// A probe that names no target works on more toolkits, but the failure may need the project's.
static gboolean make_of_command(const MixedBuild *build, const BuildCommand *command,
                                const char *output) {
  Isolator *isolator = build->isolator;
  g_autofree char *name =
      mixed_build_name(build, command->source ? command->source : command->output);
  g_autofree char *title = g_strdup_printf("%s %s of %s", command->source ? "Compiling" : "Linking",
                                           name, isolator->isolation->name);
  gboolean is_made = FALSE;
  for (int keeps_targets = FALSE; keeps_targets <= TRUE && !is_made; keeps_targets++) {
    g_autoptr(Draft) draft =
        command->source ? draft_of_compile(command) : draft_of_link(command, build->commands);
    if (!draft)
      return isolator_stop(isolator, "The sources of %s were not found.", name);
    const gboolean had_targets = !keeps_targets && draft_drop_targets(draft);
    is_made = standalone_make(isolator, draft, title, NULL, output);
    if (!had_targets)
      break;
  }
  if (!is_made)
    return FALSE;
  if (command->source)
    list_add(isolator->isolation->files, name);
  isolator_note(isolator, "%s fails with %s, and not with %s.", title, isolator->isolation->bad,
                isolator->isolation->good);
  return TRUE;
}

// Says whether any command has failed. In a parallel build there may be several.
static gboolean isolate_command(const MixedBuild *build, const char *output) {
  const Question *question = build->isolator->context.question;
  const Tally *failure = verdict_result(question->answer->verdict, question->bad.version)->failure;
  g_autoptr(GPtrArray) failed = g_ptr_array_new();
  FOR_EACH (BuildCommand, command, build->commands) {
    const gboolean is_named =
        failure && command->source && strstr(failure->reason, strrchr(command->source, '/'));
    if (command->has_failed)
      g_ptr_array_insert(failed, is_named ? 0 : -1, command);
  }
  FOR_EACH (BuildCommand, command, failed)
    if (build->isolator->error || make_of_command(build, command, output))
      break;
  return failed->len > 0;
}

// Gives the sources of the guilty files, as `build` has them.
static GPtrArray *guilty_sources(const MixedBuild *build) {
  GPtrArray *sources = list_new();
  FOR_EACH (char, name, build->isolator->isolation->files)
    g_ptr_array_add(sources, g_canonicalize_filename(name, build->copy));
  return sources;
}

static gboolean is_in_guilty_file(const char *kernel, gpointer data) {
  const MixedBuild *build = data;
  if (!build || !build->isolator->isolation->files->len)
    return TRUE;
  g_autoptr(GPtrArray) sources = guilty_sources(build);
  return mixed_build_find_kernel(build, kernel, sources) != NULL;
}

static Draft *draft_of_kernel(Isolator *isolator, const MixedBuild *build,
                              const RecordedKernel *recorded) {
  const Question *question = isolator->context.question;
  if (recorded->nvrtc_source)
    return draft_of_nvrtc(recorded->nvrtc_source);
  if (question->probe->kind->linked)
    return draft_of_probe(question->probe, question->bad.variant);
  g_autoptr(GPtrArray) sources = build ? guilty_sources(build) : NULL;
  const BuildCommand *command =
      build ? mixed_build_find_kernel(build, recorded->kernel, sources->len ? sources : NULL)
            : NULL;
  if (command && !sources->len)
    g_ptr_array_add(isolator->isolation->files, mixed_build_name(build, command->source));
  return command ? draft_of_compile(command) : NULL;
}

static void isolate_kernel(Isolator *isolator, MixedBuild *build, const char *output) {
  if (!isolator->sm) {
    isolator_stop(isolator, "Swapping kernels needs a GPU, and there is none here.");
    return;
  }
  g_autoptr(RecordedKernel) recorded = guilty_kernels_find(isolator, is_in_guilty_file, build);
  if (!recorded)
    return;
  g_autofree char *title =
      g_strdup_printf("One launch of %s in %s", recorded->name, isolator->isolation->name);
  g_autoptr(Draft) source = draft_of_kernel(isolator, build, recorded);
  g_autoptr(Draft) ptx = recorded->ptx ? draft_of_ptx(recorded->ptx) : NULL;
  if (source)
    draft_drop_host_flags(source);
  if (!source && !ptx)
    isolator_stop(isolator, "Neither the source nor the PTX of %s was found.", recorded->name);
  if ((source && standalone_make(isolator, source, title, recorded->recording, output)) || !ptx)
    return;
  g_autofree char *of_source = g_strdup(isolator->isolation->stopped);
  if (!standalone_make(isolator, ptx, title, recorded->recording, output) && of_source)
    isolator_stop(isolator, "%s", of_source);
}

static gboolean is_built_by_nvcc(const Question *question) {
  return question->probe->kind->has_tree && !question->probe->on_nvrtc &&
         !strcmp(question->axis, AXIS_TOOLKIT);
}

static void run_stages(Isolator *isolator, const char *output) {
  const Question *question = isolator->context.question;
  g_autoptr(MixedBuild) build = is_built_by_nvcc(question) ? mixed_build_new(isolator, TRUE) : NULL;
  MixResult result = build ? mixed_build_try_whole(build) : MIX_FAILS;
  while (result == MIX_PASSES && question->answer->verdict->stage == STAGE_RUN &&
         isolator_try_harder(isolator))
    result = mixed_build_try_whole(build);
  if (isolator->error || (result == MIX_UNKNOWN && isolate_command(build, output)))
    return;
  if (result != MIX_FAILS) {
    isolator_stop(isolator, "On %s, %s: %s", question->bad.version,
                  question->answer->verdict->stage == STAGE_RUN
                      ? "the test does not fail as it did"
                      : "no command of nvcc or of the C++ compiler failed",
                  result == MIX_PASSES ? "it passes" : isolator->reason);
    return;
  }
  g_autoptr(GPtrArray) sources = build ? mixed_build_sources(build) : list_new();
  if (sources->len)
    guilty_files_find(build);
  if (!isolator->error)
    isolate_kernel(isolator, build, output);
}

static gboolean check_question(const Question *question, GError **error) {
  const Probe *probe = question->probe;
  const gboolean fails_to_compile = question->answer->verdict->stage == STAGE_COMPILE;
  g_autofree char *summary = verdict_text_summary(question->answer->verdict);
  if (question->kind > QUESTION_FIX)
    return error_set(error, "isolating needs a version that passes and one that fails; %s: %s",
                     probe->name, summary);
  if (probe->kind->compiled && (!probe->kind->linked || fails_to_compile))
    return error_set(error,
                     "%s is one file or one kernel already; `cubisect reduce %s` makes it smaller",
                     probe->name, probe->name);
  if (fails_to_compile && question_baseline(question))
    return error_set(
        error,
        "a slower build cannot be isolated; `cubisect explain %s` names the part of the toolkit",
        probe->name);
  const gboolean of_compiler = !strcmp(question->axis, AXIS_TOOLKIT) ||
                               !strcmp(question->axis, "nvrtc") ||
                               !strcmp(question->axis, AXIS_PTXAS);
  if (!of_compiler || (fails_to_compile && !is_built_by_nvcc(question)))
    return error_set(error,
                     "files and kernels are isolated between two toolkits, and this failure "
                     "follows %s; see `cubisect explain %s`",
                     question->list, probe->name);
  return TRUE;
}

// What else the trials read is part of what was tried, so the mixes of other data do not count.
static char *work_dir(const TrialRunner *runner, const Question *question, const char *key) {
  g_autoptr(GPtrArray) parts = list_new();
  list_addf(parts, "isolate %s %s", question->probe->content, key);
  FOR_EACH (VersionCounts, counts, question->answer->verdict->series->versions) {
    if (strcmp(counts->version, question->bad.version) != 0 &&
        strcmp(counts->version, question->good.version) != 0)
      continue;
    const Cell *cell = counts->cells->pdata[counts->cells->len - 1];
    g_ptr_array_add(parts, json_line(cell->builds));
    list_add(parts, cell->inputs);
  }
  g_autofree char *digest = digest_list(parts);
  g_autofree char *cache = files_resolve(runner->cache);
  return g_build_filename(cache ? cache : runner->cache, "trees", digest, NULL);
}

static Isolation *describe_question(const Question *question) {
  g_autoptr(json_t) now = json_time(g_get_real_time());
  Isolation *isolation = isolation_new();
  trial_set_text(&isolation->name, question->probe->name);
  trial_set_text(&isolation->list, question->list);
  trial_set_text(&isolation->good, question->good.version);
  trial_set_text(&isolation->bad, question->bad.version);
  trial_set_text(&isolation->at, json_string_value(now));
  return isolation;
}

static Isolation *find_finished(Db *db, const Question *question, const char *output) {
  g_autoptr(Isolation) stored = question_isolation(db, question);
  g_autofree char *parent = stored && stored->probe ? g_path_get_dirname(stored->probe) : NULL;
  g_autofree char *wanted = g_canonicalize_filename(output, NULL);
  return parent && !strcmp(parent, wanted) && files_is_dir(stored->probe) ? g_steal_pointer(&stored)
                                                                          : NULL;
}

Isolation *isolate_run(TrialRunner *runner, const Question *question, const BisectOptions *options,
                       const char *output, GError **error) {
  if (!check_question(question, error) || !files_make_dir(output, error))
    return NULL;
  g_autofree char *key = question_key(question);
  Isolation *finished = find_finished(runner->db, question, output);
  if (finished)
    return finished;
  runner->trials = 0;
  const Machine *machine = executor_machine(runner->executor);
  g_auto(Isolator) isolator = {
      .context = {.runner = runner, .catalog = catalog_new(runner->home), .question = question},
      .isolation = describe_question(question),
      .dir = work_dir(runner, question, key),
      .trials = baseline_trials(question, NULL, 1),
      .sm = machine->state == GPU_READY ? machine->sm : 0};
  g_auto(Lock) lock = tree_notes_lock(isolator.dir, error);
  if (lock < 0 || !isolator_open(&isolator, error))
    return NULL;
  cache_note_tree();
  g_autofree char *arch = isolator.sm ? g_strdup_printf("sm_%d", isolator.sm) : g_strdup("");
  trial_set_text(&isolator.isolation->arch, arch);
  run_stages(&isolator, output);
  Isolation *isolation = isolator.isolation;
  if (isolation->probe && !isolator.error)
    standalone_examine(&isolator, options);
  if (isolator.error && !isolation->probe)
    isolator_stop(&isolator, "It did not get to its end: %s", isolator.error->message);
  // Asking again after an answer tries everything again, in case the machine was to blame.
  if (!isolator.error)
    isolator_forget_results(&isolator);
  isolations_save(runner->db, question->probe->name, question->probe->content, key, isolation);
  if (isolator.error) {
    g_propagate_error(error, g_steal_pointer(&isolator.error));
    return NULL;
  }
  return db_check(runner->db, error) ? g_steal_pointer(&isolator.isolation) : NULL;
}
