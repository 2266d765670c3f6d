#include "engine/sweep.h"

#include "base/progress.h"
#include "cli/junit.h"
#include "cli/matrix.h"
#include "cli/project_options.h"
#include "cli/trial_options.h"
#include "engine/probe_axes.h"
#include "probe/corpus.h"

#include <stdio.h>

static TrialOptions trial_options;
static gboolean check;
static int trials;
static char *junit;
static char **tags;
static ProjectOptions project;

static const GOptionEntry options[] = {
    CLI_FLAG("check", &check, "Exit 1 on a new failure"),
    {"trials", 0, 0, G_OPTION_ARG_INT, &trials, "Trials for each cell", "N"},
    CLI_TEXT("junit", (gpointer)&junit, "Also write a JUnit report", "FILE"),
    CLI_TEXTS("tag", (gpointer)&tags, "Only the probes with this tag; repeatable", "TAG"),
    CLI_TEXT("axis", (gpointer)&trial_options.sweep.plan.along, "The one axis to vary", "AXIS"),
    CLI_TEXT("from", (gpointer)&trial_options.source, "Where to fetch libraries", "SOURCE"),
    PROJECT_OPTIONS(project),
    TRIAL_OPTIONS(trial_options),
    {0}};

static json_t *cell_json(const Task *task) {
  const Cell *cell = task_cell(task);
  const Trial *trial = task->waiting ? NULL : task->shown;
  const Trial *failure = trial && trial->outcome == OUTCOME_FAIL ? trial : NULL;
  return json_pack("{ss ss sO so so so ss so so so so so sb sb}", "probe", task->row->probe,
                   "variant", task->row->variant, "versions", cell->versions, "gpu",
                   json_text_or_null(cell->gpu), "arch", json_text_or_null(cell->arch),
                   "host_compiler", json_text_or_null(cell->host_compiler), "outcome",
                   outcome_names[task_outcome(task)], "kind",
                   json_text_or_null(failure ? kind_names[failure->kind] : NULL), "stage",
                   json_text_or_null(trial ? stage_names[trial->stage] : NULL), "reason",
                   json_text_or_null(trial ? trial->reason : NULL), "signature",
                   json_text_or_null(failure ? failure->signature : NULL), "metrics",
                   trial ? json_deep_copy(trial->metrics) : json_object(), "new_failure",
                   task_fails_anew(task), "missing", trial && trial->kind == KIND_MISSING);
}

static void print_json(const TrialRunner *runner, const Sweep *sweep, const Corpus *corpus) {

  json_t *cells = json_array();
  FOR_EACH (Task, task, sweep->plan->tasks)
    json_array_append_new(cells, cell_json(task));
  cli_print_json(json_pack(
      "{so so si si si si s{sf sf}}", "cells", cells, "problems", json_list(corpus->problems),
      "compiles", (int)builder_compiles(runner->builder), "cached",
      (int)builder_hits(runner->builder), "runs", (int)runner->runs, "packed", (int)sweep->packed,
      "seconds", "sweep", sweep->run_seconds, "confirm", sweep->confirm_seconds));
}

static guint count_outcome(const Sweep *sweep, Outcome outcome) {
  guint count = 0;
  FOR_EACH (Task, task, sweep->plan->tasks)
    count += task_outcome(task) == outcome;
  return count;
}

static void print_totals(const TrialRunner *runner, const Sweep *sweep) {
  g_autoptr(GPtrArray) parts = list_new();
  for (Outcome outcome = OUTCOME_PASS; outcome <= OUTCOME_ERROR + 1; outcome++) {
    const Outcome which = outcome > OUTCOME_ERROR ? OUTCOME_WAITING : outcome;
    if (count_outcome(sweep, which))
      list_addf(parts, "%u %s", count_outcome(sweep, which), outcome_names[which]);
  }
  g_autofree char *totals = list_join(parts, ", ");
  style_line(COLOUR_PLAIN, "%u cells in %.1f s: %s. Compiled %u, cached %u, ran %u.",
             sweep->plan->tasks->len, sweep->run_seconds + sweep->confirm_seconds, totals,
             builder_compiles(runner->builder), builder_hits(runner->builder), runner->runs);
}

static void print_text(TrialRunner *runner, const Sweep *sweep) {
  print_matrix(sweep->answers);
  g_autoptr(GPtrArray) errors = list_new();
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (task_outcome(task) == OUTCOME_ERROR && !list_has(errors, task->shown->reason)) {
      list_add(errors, task->shown->reason);
      style_line(COLOUR_YELLOW, "Error on %s: %s", task->label, task->shown->reason);
    }
  FOR_EACH (Task, task, sweep->plan->tasks) {
    if (check && task_fails_anew(task))
      style_line(COLOUR_RED, "New failure: %s (%s): %s", task->label, task->row->variant,
                 task->shown->reason);
  }
  print_totals(runner, sweep);
  if (trial_options.sweep.pack) {
    trial_options_print_pack(&trial_options, sweep->packed);
  } else if (count_outcome(sweep, OUTCOME_WAITING)) {
    style_line(COLOUR_DIM,
               "Waiting, as %s. To run them elsewhere: cubisect sweep --pack FILE --arch sm_90",
               executor_machine(runner->executor)->problem);
  }
}

// A probe that was skipped everywhere has not been checked, nor has a corpus that only waits.
static gboolean checked_everything(const Sweep *sweep, const Corpus *corpus) {
  g_autoptr(GHashTable) reached = TABLE_OF(NULL);
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (task_outcome(task) != OUTCOME_SKIP)
      g_hash_table_add(reached, g_strdup(task->row->probe));
  const guint tested = count_outcome(sweep, OUTCOME_PASS) + count_outcome(sweep, OUTCOME_FAIL);
  return g_hash_table_size(reached) == corpus->probes->len && (tested || sweep->packed);
}

static int status_of(const Sweep *sweep, const Corpus *corpus) {
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (check && task_fails_anew(task))
      return EXIT_NEW_FAILURE;
  const gboolean incomplete = corpus->problems->len || sweep->unreached->len ||
                              !sweep->plan->tasks->len ||
                              (check && count_outcome(sweep, OUTCOME_ERROR));
  if (incomplete)
    return EXIT_ERROR;
  if (!check || checked_everything(sweep, corpus))
    return EXIT_ANSWERED;
  progress_say("cubisect: --check cannot tell, since some probes were tested on no version");
  return EXIT_INCONCLUSIVE;
}

static gboolean has_a_tag(const Probe *probe) {
  FOR_EACH (char, own, probe->tags)
    if (text_index(own, (const char *const *)tags) >= 0)
      return TRUE;
  return FALSE;
}

static gboolean keep_tagged(Corpus *corpus, GError **error) {
  REMOVE_IF(Probe, probe, corpus->probes, !has_a_tag(probe));
  return corpus->probes->len ||
         error_set(error, "no probe has the tag '%s'; add it with 'probe.tags: %s'", *tags, *tags);
}

static int sweep_corpus(const Cli *cli, TrialRunner *runner, GError **error) {
  g_autoptr(Corpus) corpus = trial_options_load(cli, &trial_options, cli->args, error);
  if (!corpus || (tags && !keep_tagged(corpus, error)))
    return EXIT_ERROR;
  const char *axis = trial_options.sweep.plan.along;
  FOR_EACH (Probe, probe, corpus->probes)
    if (axis && !probe_axes_add(cli->home, probe, axis, error))
      return EXIT_ERROR;
  g_autoptr(Catalog) catalog = catalog_new(cli->home);
  g_autoptr(Sweep) sweep = sweep_run(runner, catalog, corpus->probes, &trial_options.sweep, error);
  if (!sweep || !trial_options_note_question(runner, corpus->probes, axis, error))
    return EXIT_ERROR;
  FOR_EACH (char, why, sweep->unreached)
    progress_say("cubisect: %s", why);
  if (cli->json)
    print_json(runner, sweep, corpus);
  else if (sweep->plan->tasks->len)
    print_text(runner, sweep);
  if (corpus->problems->len && !cli->json && sweep->plan->tasks->len)
    style_line(COLOUR_RED, "Left out as malformed: %u. `cubisect list probes` says why.",
               corpus->problems->len);
  if (junit && !junit_write(junit, sweep, corpus->problems, check, error))
    return EXIT_ERROR;
  return status_of(sweep, corpus);
}

static int run(Cli *cli, GError **error) {
  if (trials < 0)
    return error_set(error, "--trials takes a number above 0");
  if (!project_options_apply(cli, &project, error) || (junit && !junit_begin(junit, error)))
    return EXIT_ERROR;
  if (!*cli->args && !check)
    cli_use_installed_corpus(cli);
  trial_options.sweep.trials = (guint)trials;
  return trial_options_run(cli, &trial_options, sweep_corpus, error);
}

const CliCommand command_sweep = {
    .name = "sweep",
    .usage = "[PROBE...] | [--build CMD] -- COMMAND...",
    .takes_command = TRUE,
    .summary = "Try probes on every installed version, and print the matrix",
    .example = "sweep repro.cu --flags '-std=c++20'",
    .most = G_MAXUINT,
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
