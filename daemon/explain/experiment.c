#include "explain/experiment.h"

#include "base/digest.h"
#include "build/mixed_toolkit.h"
#include "db/trials.h"
#include "engine/driver_choice.h"
#include "engine/row_inputs.h"
#include "search/version_results.h"

// More trials than this share a process, or a flaky kernel would take hours.
enum { MOST_FRESH_PROCESSES = 8 };

static void set_version(const ExperimentContext *context, Experiment *experiment, const char *axis,
                        const char *version) {
  if (!strcmp(axis, AXIS_DRIVER)) {
    experiment->driver = version;
    return;
  }
  const char *list = axis_version_list(axis, probe_toolkits(experiment->probe));
  const Install *install = version ? catalog_find(context->catalog, list, version) : NULL;
  toolchain_set(experiment->toolchain, axis, install);
  if (version && !install)
    experiment_skip(experiment, "%s %s is not installed", list, version);
}

Experiment *experiment_new(const ExperimentContext *context, const Side *side, const char *name,
                           const char *description) {
  const Question *question = context->question;
  Experiment *experiment =
      STRUCT_NEW(Experiment, .name = g_strdup(name), .description = g_strdup(description),
                 .probe = question->probe, .toolchain = toolchain_new(), .trials = 1,
                 .signatures = list_new());
  experiment->variant = (Variant){experiment->name, list_copy(side->variant->flags)};
  FOR_EACH (char, axis, question->probe->uses)
    set_version(context, experiment, axis,
                json_string_value(json_object_get(question->conditions, axis)));
  set_version(context, experiment, question->axis, side->version);
  return experiment;
}

void experiment_free(Experiment *experiment) {
  if (!experiment)
    return;
  task_free(experiment->task);
  row_free(experiment->row);
  toolchain_free(experiment->toolchain);
  if (experiment->edited) {
    g_free(experiment->edited->source);
    g_free(experiment->edited->content);
  }
  UNREF_LISTS(experiment->variant.flags, experiment->signatures);
  FREE_ALL(experiment->name, experiment->description, experiment->reason, experiment->file,
           experiment->edited, experiment);
}

Probe *experiment_edit_probe(Experiment *experiment) {
  if (!experiment->edited) {
    Probe *edited = g_memdup2(experiment->probe, sizeof(Probe));
    edited->source = g_strdup(edited->source);
    edited->content = g_strdup(edited->content);
    experiment->probe = experiment->edited = edited;
  }
  return experiment->edited;
}

Probe *experiment_set_source(Experiment *experiment, const char *source) {
  Probe *probe = experiment_edit_probe(experiment);
  g_autofree char *both = g_strconcat(probe->content, source, NULL);
  trial_set_text(&probe->source, source);
  g_free(probe->content);
  probe->content = digest_bytes(both, strlen(both));
  probe->content_of_code = NULL;
  return probe;
}

void experiment_skip(Experiment *experiment, const char *format, ...) {
  g_free(experiment->reason);
  experiment->reason = FORMATTED(format);
  experiment->result = RESULT_NOT_RUN;
  g_clear_pointer(&experiment->task, task_free);
}

// Its options have all that tells it from another experiment of the same name.
static Row *row_of(const Experiment *experiment) {
  Row *row = probe_row_new(experiment->probe, &experiment->variant);
  g_autofree char *flags = list_quote(experiment->variant.flags);
  g_autofree char *options = g_strdup_printf("%s # %s%s", row->options, flags,
                                             experiment->build_only ? " # only built" : "");
  g_free(row->probe);
  row->probe = g_strconcat(experiment->probe->name, ROW_EXPERIMENT, NULL);
  trial_set_text(&row->options, options);
  trial_set_text(&row->title, experiment->description);
  return row;
}

// Whatever the experiment changes, it is timed against the question's baseline as that is.
static void add_baseline(const ExperimentContext *context, const TaskContext *where,
                         Experiment *experiment) {
  const Question *question = context->question;
  const Side side = {question->bad.variant, (char *)question_baseline(question)};
  g_autoptr(Experiment) plain = experiment_new(context, &side, "baseline", "");
  const Install *version = toolchain_get(plain->toolchain, question->axis);
  Task *baseline = NULL;
  if (!plain->reason &&
      task_complete_toolchain(where, question->probe, side.variant, plain->toolchain, NULL))
    baseline = task_new(question->probe, side.variant, plain->toolchain, NULL, experiment->row,
                        where, NULL);
  if (baseline)
    task_set_baseline(experiment->task, baseline, question->axis, version);
  else
    experiment_skip(experiment, "the baseline %s is not installed", side.version);
}

static void make_task(const ExperimentContext *context, Experiment *experiment) {
  const TrialRunner *runner = context->runner;
  const TaskContext where = {context->catalog, executor_machine(runner->executor),
                             context->question->arch, runner->packing};
  const Probe *probe = experiment->probe;
  const Variant *variant = &experiment->variant;
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) drivers =
      experiment->driver
          ? driver_choices(where.catalog, where.machine, experiment->driver, where.packing, &error)
          : driver_only_system();
  experiment->row = row_of(experiment);
  if (drivers && task_complete_toolchain(&where, probe, variant, experiment->toolchain, &error))
    experiment->task = task_new(probe, variant, experiment->toolchain, driver_fixed(drivers),
                                experiment->row, &where, &error);
  if (error)
    experiment_skip(experiment, "%s", error->message);
  if (experiment->task && !experiment->is_tool && question_baseline(context->question))
    add_baseline(context, &where, experiment);
  if (!experiment->task)
    return;
  experiment->task->request = (TaskRequest){.build_only = experiment->build_only,
                                            .sanitizer = experiment->sanitizer,
                                            .launch_dir = experiment->launch_dir};
  experiment->task->spec.wrapper_dir = experiment->wrapper_dir;
  experiment->task->spec.keep = experiment->is_tool;
  experiment->task->spec.in_steps = experiment->in_steps;
  row_inputs_save_row(runner->db, experiment->row, probe, runner->run);
}

static gboolean is_cell(const Cell *cell, const Cell *like) {
  return json_equal(cell->versions, like->versions) && json_equal(cell->builds, like->builds) &&
         !strcmp(cell->arch, like->arch) && !strcmp(cell->host_compiler, like->host_compiler) &&
         !strcmp(cell->gpu, like->gpu) && !strcmp(cell->inputs, like->inputs);
}

// Where it waits for a GPU, its trials are those from the GPU that ran the bad side.
static const CellCounts *counts_of(ExperimentContext *context, const Task *task,
                                   const GPtrArray *cell_counts) {
  g_autoptr(Cell) like = cell_copy(task->ran_in ? task->ran_in : task->cell);
  if (!context->machine) {
    if (task->waiting)
      cell_counts_stamp_latest(cell_counts, like);
    context->machine = cell_copy(like);
  } else if (task->waiting && *context->machine->gpu) {
    trial_set_text(&like->gpu, context->machine->gpu);
    cell_pin(like, AXIS_DRIVER, cell_version(context->machine, AXIS_DRIVER),
             json_get_text(context->machine->builds, AXIS_DRIVER));
  }
  FOR_EACH (CellCounts, counts, cell_counts)
    if (is_cell(counts->cell, like) && (!task->waiting || *like->gpu))
      return counts;
  return NULL;
}

static gboolean is_target(const ExperimentContext *context, const Experiment *experiment,
                          const Tally *tally) {
  const Experiment *reference = context->reference;
  const Verdict *verdict = context->question->answer->verdict;
  if (experiment->sanitizer)
    return TRUE;
  const gboolean by_symptom = experiment->probe->symptom != NULL;
  if (!reference || reference == experiment)
    return by_symptom ? tally->symptom : !verdict->windows->len || tally->stage == verdict->stage;
  if (experiment->by_kind && tally->stage == STAGE_COMPILE)
    return reference->stage == STAGE_COMPILE && tally->kind == reference->kind;
  gboolean known = FALSE;
  FOR_EACH (char, signature, reference->signatures)
    known |= signatures_agree(signature, tally->signature);
  return by_symptom ? tally->symptom : known && tally->stage == reference->stage;
}

// What the version lacks is a failure only where the verdict took it for one.
static gboolean is_stored_failure(const Verdict *verdict, const Tally *tally) {
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->failure && signatures_agree(result->failure->signature, tally->signature))
      return TRUE;
  return FALSE;
}

// Adds the suspect lines that the verdict's good versions print.
static void add_harmless_lines(GPtrArray *harmless, const Verdict *verdict) {
  FOR_EACH (VersionCounts, at_version, verdict->series->versions) {
    if (verdict_result(verdict, at_version->version)->counts_as != COUNTS_AS_GOOD)
      continue;
    FOR_EACH (Tally, tally, at_version->tallies) {
      g_autoptr(GPtrArray) lines = list_split(tally->signature, "\n");
      if (tally->outcome == OUTCOME_PASS)
        list_extend(harmless, lines);
    }
  }
}

// Gives the number of failures of another kind.
static int count_trials(const ExperimentContext *context, Experiment *experiment,
                        const CellCounts *counts) {
  int others = 0;
  experiment->cell = counts->cell->id;
  if (counts->tallies->len)
    trial_set_text(&experiment->reason, tallies_latest(counts->tallies)->reason);
  g_autoptr(GPtrArray) harmless = list_new();
  FOR_EACH (ProbeVerdict, answer, context->question->answers)
    add_harmless_lines(harmless, answer->verdict);
  FOR_EACH (Tally, stored, counts->tallies) {
    Tally tally = *stored;
    g_autofree char *suspect = tally_fail_if_suspect(&tally, harmless);
    const char *reason = suspect ? suspect : tally.reason;
    if (tally.kind == KIND_MISSING && is_stored_failure(context->question->answer->verdict, stored))
      tally.outcome = OUTCOME_FAIL;
    if (tally.outcome == OUTCOME_PASS) {
      experiment->passes += tally.count;
    } else if (tally.outcome == OUTCOME_FAIL && is_target(context, experiment, &tally)) {
      experiment->failures += tally.count;
      experiment->stage = tally.stage;
      experiment->kind = tally.kind;
      list_add_once(experiment->signatures, tally.signature);
      trial_set_text(&experiment->reason, reason);
    } else if (tally.outcome == OUTCOME_FAIL) {
      others += tally.count;
      if (!experiment->failures)
        trial_set_text(&experiment->reason, reason);
    }
  }
  return others;
}

static void read_result(ExperimentContext *context, Experiment *experiment) {
  Task *task = experiment->task;
  g_autoptr(GPtrArray) cell_counts = trials_records(context->runner->db, task->row->id);
  const CellCounts *counts = counts_of(context, task, cell_counts);
  experiment->passes = experiment->failures = 0;
  const int others = counts ? count_trials(context, experiment, counts) : 0;
  const int counted = experiment->passes + experiment->failures + others;
  const gboolean enough = counted >= (int)experiment->trials;
  const gboolean erred = counts && !counted && counts->tallies->len &&
                         tallies_latest(counts->tallies)->outcome == OUTCOME_ERROR;
  if (task->waiting && (!counts || (counted && !enough) || (erred && context->runner->packing)))
    experiment->result = RESULT_WAITING;
  else if (experiment->failures)
    experiment->result = RESULT_FAILS;
  else if (others)
    experiment->result = RESULT_DIFFERS;
  else
    experiment->result = enough ? RESULT_PASSES : RESULT_NOT_RUN;
  if (experiment->result == RESULT_NOT_RUN && counted)
    trial_set_text(&experiment->reason, "too few of its trials got to their end");
  // An nvcc that finds its tools in a way of its own would only be tested against itself.
  const char *tool =
      task->built
          ? mixed_toolkit_tool_not_replaced(task->toolchain, task->built->probe->trial->loaded)
          : NULL;
  if (tool)
    experiment_skip(experiment, "this nvcc did not run the other %s", tool);
}

Task *experiment_task(const ExperimentContext *context, Experiment *experiment) {
  if (!experiment->task && !experiment->reason)
    make_task(context, experiment);
  return experiment->task;
}

gboolean experiments_try(ExperimentContext *context, const GPtrArray *experiments, GError **error) {
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (Experiment, experiment, experiments) {
    Task *task = experiment_task(context, experiment);
    if (!task || task->request.trials >= experiment->trials)
      continue;
    task->request.trials = experiment->trials;
    task->request.compile_trials = task_runs(task) ? 1 : experiment->trials;
    task->request.fresh_process =
        !experiment->shares_process && experiment->trials <= MOST_FRESH_PROCESSES;
    g_ptr_array_add(tasks, task);
  }
  if (!trial_runner_try(context->runner, tasks, FALSE, error))
    return FALSE;
  FOR_EACH (Experiment, experiment, experiments)
    if (experiment->task)
      read_result(context, experiment);
  return db_check(context->runner->db, error);
}

const char *experiment_artifact(const Experiment *experiment) {
  const Built *built = experiment && experiment->task ? experiment->task->built : NULL;
  return built ? built->probe->artifact : NULL;
}
