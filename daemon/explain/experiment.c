#include "explain/experiment.h"

#include "base/digest.h"
#include "base/list.h"
#include "db/rows.h"
#include "db/trials.h"
#include "explain/mixed_toolkit.h"

#include <string.h>

enum {
  MOST_ALONE = 8
}; // more trials than this share a process, or a flaky kernel would take hours

Experiment *experiment_new(const Question *question, const Side *side, const char *name,
                           const char *description) {
  Experiment *experiment = g_new0(Experiment, 1);
  *experiment = (Experiment){.name = g_strdup(name),
                             .description = g_strdup(description),
                             .probe = *question->probe,
                             .at = json_deep_copy(question->conditions),
                             .trials = 1,
                             .signatures = list_new()};
  experiment->variant = (Variant){experiment->name, list_copy(side->variant->flags)};
  json_object_set_new(experiment->at, question->axis, json_text(side->version));
  Probe *probe = &experiment->probe;
  probe->source = g_strdup(probe->source);
  probe->content = g_strdup(probe->content);
  probe->variants = g_ptr_array_new();
  g_ptr_array_add(probe->variants, &experiment->variant);
  probe->uses = list_new();
  FOR_EACH (char, axis, question->probe->uses) {
    if (json_object_get(experiment->at, axis) || !strcmp(axis, AXIS_DRIVER))
      list_add(probe->uses, axis);
  }
  list_add_once(probe->uses, question->axis);
  if (!json_object_get(experiment->at, AXIS_DRIVER))
    json_object_set_new(experiment->at, AXIS_DRIVER, json_string("system"));
  return experiment;
}

void experiment_free(Experiment *experiment) {
  if (!experiment)
    return;
  plan_free(experiment->plan);
  char *texts[] = {experiment->name, experiment->description,  experiment->reason,
                   experiment->file, experiment->probe.source, experiment->probe.content};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
  g_ptr_array_unref(experiment->probe.variants);
  g_ptr_array_unref(experiment->probe.uses);
  g_ptr_array_unref(experiment->variant.flags);
  g_ptr_array_unref(experiment->signatures);
  json_decref(experiment->at);
  install_free(experiment->mixed);
  g_free(experiment);
}

void experiment_set_source(Experiment *experiment, const char *source) {
  Probe *probe = &experiment->probe;
  g_autofree char *both = g_strconcat(probe->content, source, NULL);
  trial_set_text(&probe->source, source);
  g_free(probe->content);
  probe->content = digest_bytes(both, strlen(both));
}

void experiment_mix(Experiment *experiment, const Home *home, const Install *own,
                    const Install *donor, guint parts) {
  g_autoptr(GError) error = NULL;
  experiment->own = own;
  experiment->donor = donor;
  experiment->parts = parts;
  experiment->mixed = mixed_toolkit_new(home, own, donor, parts, &error);
  if (error)
    experiment_skip(experiment, "%s", error->message);
}

void experiment_skip(Experiment *experiment, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_free(experiment->reason);
  experiment->reason = g_strdup_vprintf(format, args);
  va_end(args);
  experiment->result = RESULT_NOT_RUN;
  experiment->task = NULL;
}

// The row is told from others by all that its name does not say.
static void rename_row(const Experiment *experiment, Row *row) {
  g_autofree char *name = g_strconcat(row->probe, ROW_EXPERIMENT, NULL);
  g_autofree char *flags = list_quote(experiment->variant.flags);
  g_autofree char *options = g_strdup_printf("%s # %s%s", row->options, flags,
                                             experiment->build_only ? " # only built" : "");
  trial_set_text(&row->probe, name);
  trial_set_text(&row->options, options);
  trial_set_text(&row->title, experiment->description);
}

static void plan(const ExperimentContext *context, Experiment *experiment) {
  g_autoptr(GPtrArray) at = list_new();
  const char *axis = NULL;
  json_t *version = NULL;
  json_object_foreach (experiment->at, axis, version) {
    list_addf(at, "%s=%s", axis, json_string_value(version));
  }
  g_ptr_array_add(at, NULL);
  g_autoptr(GPtrArray) probes = g_ptr_array_new();
  g_ptr_array_add(probes, &experiment->probe);
  const PlanOptions options = {.arch = context->question->arch,
                               .at = (char *const *)at->pdata,
                               .packing = context->runner->packing};
  g_autoptr(GError) error = NULL;
  experiment->plan = plan_make(probes, context->catalog,
                               executor_machine(context->runner->executor), &options, &error);
  if (!experiment->plan || !experiment->plan->tasks->len) {
    experiment_skip(experiment, "%s", error ? error->message : "its versions are not installed");
    return;
  }
  Task *task = experiment->task = experiment->plan->tasks->pdata[0];
  task->build_only = experiment->build_only;
  task->sanitizer = experiment->sanitizer;
  task->spec.keep = experiment->is_tool;
  if (experiment->mixed) {
    cell_pin(task->cell, "parts", experiment->donor->version, experiment->mixed->build);
    task->spec.toolkit = experiment->mixed;
  }
  rename_row(experiment, task->row);
  rows_save(context->runner->db, task->row, context->runner->run);
}

static gboolean is_cell(const Cell *cell, const Cell *like) {
  return json_equal(cell->versions, like->versions) && json_equal(cell->builds, like->builds) &&
         !strcmp(cell->arch, like->arch) && !strcmp(cell->host_compiler, like->host_compiler) &&
         !strcmp(cell->gpu, like->gpu) && !strcmp(cell->inputs, like->inputs);
}

// Where it waits for a GPU, its trials are those from the GPU that ran the bad side.
static const CellCounts *record_of(ExperimentContext *context, const Task *task,
                                   const GPtrArray *records) {
  g_autoptr(Cell) like = cell_copy(task->ran_in ? task->ran_in : task->cell);
  if (!context->machine) {
    if (task->waiting)
      cell_counts_stamp_latest(records, like);
    context->machine = cell_copy(like);
  } else if (task->waiting && *context->machine->gpu) {
    trial_set_text(&like->gpu, context->machine->gpu);
    cell_pin(like, AXIS_DRIVER, cell_version(context->machine, AXIS_DRIVER),
             json_get_text(context->machine->builds, AXIS_DRIVER));
  }
  FOR_EACH (CellCounts, record, records)
    if (is_cell(record->cell, like) && (!task->waiting || *like->gpu))
      return record;
  return NULL;
}

static gboolean is_target(const ExperimentContext *context, const Experiment *experiment,
                          const Tally *tally) {
  const Experiment *reference = context->reference;
  const Verdict *verdict = context->question->entry->verdict;
  if (experiment->sanitizer)
    return TRUE;
  if (!reference || reference == experiment)
    return experiment->probe.symptom ? tally->symptom
                                     : !verdict->windows->len || tally->stage == verdict->stage;
  if (experiment->by_kind && tally->stage == STAGE_COMPILE)
    return reference->stage == STAGE_COMPILE && tally->kind == reference->kind;
  gboolean known = FALSE;
  FOR_EACH (char, signature, reference->signatures)
    known |= signatures_agree(signature, tally->signature);
  return experiment->probe.symptom ? tally->symptom : known && tally->stage == reference->stage;
}

// What the version lacks is a failure only where the verdict took it for one.
static gboolean is_stored_failure(const Verdict *verdict, const Tally *tally) {
  FOR_EACH (VersionResult, result, verdict->results)
    if (result->failure && signatures_agree(result->failure->signature, tally->signature))
      return TRUE;
  return FALSE;
}

static gboolean good_version_prints(const Verdict *verdict, const char *suspect_line) {
  FOR_EACH (VersionCounts, point, verdict->series->points) {
    if (verdict_result(verdict, point->version)->counts_as != COUNTS_AS_GOOD)
      continue;
    FOR_EACH (Tally, tally, point->tallies) {
      g_autoptr(GPtrArray) lines = list_split(tally->signature, "\n");
      if (tally->outcome == OUTCOME_PASS && list_has(lines, suspect_line))
        return TRUE;
    }
  }
  return FALSE;
}

// The first suspect line of a pass that no good version prints, or NULL.
static char *new_suspect_line(const Question *question, const Tally *pass) {
  g_autoptr(GPtrArray) lines = list_split(pass->signature, "\n");
  FOR_EACH (char, line, lines) {
    gboolean harmless = FALSE;
    FOR_EACH (ProbeVerdict, entry, question->entries)
      harmless |= good_version_prints(entry->verdict, line);
    if (!harmless)
      return g_strdup(line);
  }
  return NULL;
}

// The tally as a verdict would count it. The caller frees its reason.
static Tally as_in_a_verdict(const Question *question, const Tally *stored) {
  Tally tally = *stored;
  g_autofree char *line = tally.outcome == OUTCOME_PASS ? new_suspect_line(question, stored) : NULL;
  tally.reason = line ? trial_describe_suspect_line(tally.reason, line) : g_strdup(tally.reason);
  if (line)
    tally.kind = KIND_WRONG_RESULT;
  if (line || (tally.kind == KIND_MISSING && is_stored_failure(question->entry->verdict, stored)))
    tally.outcome = OUTCOME_FAIL;
  return tally;
}

// Gives the number of failures of another kind.
static int count_trials(const ExperimentContext *context, Experiment *experiment,
                        const CellCounts *record) {
  int others = 0;
  experiment->cell = record->cell->id;
  if (record->tallies->len)
    trial_set_text(&experiment->reason, tallies_latest(record->tallies)->reason);
  FOR_EACH (Tally, stored, record->tallies) {
    const Tally tally = as_in_a_verdict(context->question, stored);
    g_autofree char *reason = tally.reason;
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

// An nvcc that finds its tools in a way of its own would only be tested against itself.
static const char *tool_not_replaced(const Experiment *experiment) {
  const Built *built = experiment->task->built;
  if (!experiment->mixed || !built)
    return NULL;
  return mixed_toolkit_tool_not_replaced(experiment->own, experiment->donor, experiment->parts,
                                         built->probe->trial->loaded);
}

static void read_result(ExperimentContext *context, Experiment *experiment) {
  Task *task = experiment->task;
  g_autoptr(GPtrArray) records = trials_records(context->runner->db, task->row->id);
  const CellCounts *record = record_of(context, task, records);
  experiment->passes = experiment->failures = 0;
  const int others = record ? count_trials(context, experiment, record) : 0;
  const int counted = experiment->passes + experiment->failures + others;
  const gboolean enough = counted >= (int)experiment->trials;
  const gboolean erred = record && !counted && record->tallies->len &&
                         tallies_latest(record->tallies)->outcome == OUTCOME_ERROR;
  experiment->result =
      task->waiting && (!record || (counted && !enough) || (erred && context->runner->packing))
          ? RESULT_WAITING
      : experiment->failures ? RESULT_FAILS
      : others               ? RESULT_DIFFERS
      : enough               ? RESULT_PASSES
                             : RESULT_NOT_RUN;
  if (experiment->result == RESULT_NOT_RUN && counted)
    trial_set_text(&experiment->reason, "too few of its trials got to their end");
  const char *tool = tool_not_replaced(experiment);
  if (tool)
    experiment_skip(experiment, "this nvcc did not run the other %s", tool);
}

gboolean experiments_try(ExperimentContext *context, const GPtrArray *experiments, GError **error) {
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (Experiment, experiment, experiments) {
    if (!experiment->plan && !experiment->reason)
      plan(context, experiment);
    Task *task = experiment->task;
    if (!task || task->trials >= experiment->trials)
      continue;
    task->trials = experiment->trials;
    task->alone = task->trials <= MOST_ALONE;
    experiment->probe.trials = task_runs(task) ? 1 : task->trials; // of its compile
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
