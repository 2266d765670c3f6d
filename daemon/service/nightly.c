#include "service/nightly.h"

#include "base/activity.h"
#include "base/progress.h"
#include "base/stop.h"
#include "base/wait.h"
#include "catalog/probes_checkout.h"
#include "db/changes.h"
#include "db/exchange.h"
#include "engine/pool_choice.h"
#include "engine/sweep.h"
#include "explain/explain.h"
#include "explain/report.h"
#include "probe/corpus.h"
#include "service/alerts.h"
#include "service/blocked.h"
#include "service/fetch_new.h"
#include "service/inbox.h"
#include "service/review.h"

enum { MOST_ERRORS = 10 };

gboolean nightly_resumes(const Settings *settings, const Run *run) {
  if (!run || run->state != RUN_UNFINISHED)
    return FALSE;
  const gint64 next = schedule_next(&settings->schedule, run->began);
  return g_get_real_time() < (next ? next : run->began + G_TIME_SPAN_DAY);
}

static Run *begin(const Settings *settings, TrialRunner *runner, gboolean whole) {
  g_autoptr(Run) last = runs_latest(runner->db, whole);
  Run *run = last && last->whole == whole && nightly_resumes(settings, last)
                 ? g_steal_pointer(&last)
                 : run_new(runner->run, whole);
  runs_save(runner->db, run);
  activity_set("run", json_integer(run->id), TRUE);
  return run;
}

static void note_all(Run *run, const GPtrArray *problems) {
  FOR_EACH (char, problem, problems)
    run_note(run, "problems", problem);
}

static void note_sweep(Run *run, const Sweep *sweep) {
  note_all(run, catalog_problems(sweep->catalog));
  note_all(run, sweep->plan->notes);
  note_all(run, sweep->unreached);
  json_t *cells = json_object();
  g_autoptr(GPtrArray) errors = list_new();
  FOR_EACH (Task, task, sweep->plan->tasks) {
    if (run->whole || !task->left_out)
      json_count(cells, outcome_names[task_outcome(task)], 1);
    if (task->shown && task->shown->outcome == OUTCOME_ERROR && errors->len < MOST_ERRORS)
      list_add_once(errors, task->shown->reason);
  }
  note_all(run, errors);
  json_object_set_new(run->summary, "cells", cells);
}

static gboolean sweep_and_review(const Settings *settings, TrialRunner *runner, Run *run,
                                 const Corpus *corpus, gboolean only_untried, GError **error) {
  const SweepOptions options = {
      .plan.recent = settings->recent, .resume = run->id, .only_untried = only_untried};
  g_autoptr(Catalog) catalog = catalog_new(settings->home);
  g_autoptr(Sweep) sweep = sweep_run(runner, catalog, corpus->probes, &options, error);
  if (!sweep)
    return FALSE;
  note_sweep(run, sweep);
  // Only a sweep of every cell shows what can be tested tonight.
  if (!only_untried)
    blocked_review(runner, run, corpus->probes, sweep);
  return review_probes(runner, run, corpus->probes, &options.plan, error);
}

// A run that could try nothing must not pass for a quiet night.
static gboolean check_any_tried(const Run *run, const Corpus *corpus, GError **error) {
  const json_t *cells = json_object_get(run->summary, "cells");
  const gboolean has_probes = corpus->probes->len || corpus->problems->len;
  if (!has_probes || json_object_get(cells, "pass") || json_object_get(cells, "fail") ||
      (json_object_size(cells) && !json_object_get(cells, "error")))
    return TRUE;
  const char *first =
      json_string_value(json_array_get(json_object_get(run->summary, "problems"), 0));
  return error_set(error, "no cell could be tried%s%s", first ? ": " : "", first ? first : "");
}

// Each boundary is explained once.
static void explain_regressions(TrialRunner *runner, Run *run, const Probe *probe) {
  g_autoptr(GPtrArray) answers =
      verdict_query_plain(runner->db, runner->home, &(VerdictQuery){.as_written = TRUE}, probe);
  FOR_EACH (ProbeVerdict, answer, answers) {
    const json_t *conditions = answer->verdict->series->conditions;
    if (answer->verdict->status != STATUS_REGRESSED || !pool_choose_like(runner, conditions))
      continue;
    const BisectOptions options = {.axis = answer->verdict->series->axis,
                                   .allowance = probe->kind->launched ? 0 : REVIEW_PROGRAM_BUDGET};
    guint packed = 0;
    g_autoptr(GError) error = NULL;
    g_autoptr(Question) question =
        question_choose(runner, probe, answer->variant, &options, &packed, &error);
    g_autoptr(Explanation) known = question ? explain_stored(runner->db, question) : NULL;
    g_autoptr(Explanation) made =
        question && !known ? explain_run(runner, question, &options, &error) : NULL;
    g_autofree char *problem =
        error ? g_strdup_printf("cannot explain %s: %s", probe->name, error->message) : NULL;
    g_autofree char *archive = NULL;
    if (made && made->complete && !probe->project) // so that the probe's page can offer it
      g_free(report_write(runner->db, question, made,
                          &(ReportOptions){.dir = runner->scratch->path}, &archive, NULL));
    if (made)
      progress_say("explained %s:%s: %s", probe->name, answer->variant, made->summary);
    if (problem && !stop_requested())
      run_note(run, "problems", problem);
  }
}

static gboolean carry_out(const Settings *settings, TrialRunner *runner, Run *run, GError **error) {
  const Home *home = settings->home;
  inbox_take(runner->db, settings->inbox, run);
  if (!review_imported(runner, run, error))
    return FALSE;
  g_autoptr(json_t) reporters = exchange_reporters(runner->db);
  g_autoptr(GError) unreached = NULL;
  if (run->whole && config_get(home->config, NULL, "probes-repository"))
    g_free(probes_checkout_update(home, &unreached));
  if (unreached && !stop_requested())
    run_note(run, "problems", unreached->message);
  // A home that only collects other machines' results needs no probes of its own.
  if (!files_is_dir(settings->probes) && run->whole && (unreached || !json_array_size(reporters)))
    return error_set(error, "the probes directory %s does not exist%s%s", settings->probes,
                     unreached ? ": " : "", unreached ? unreached->message : "");
  g_autoptr(Corpus) corpus = corpus_load(settings->probes, NULL, &(Overrides){0}, error);
  if (!corpus)
    return FALSE;
  note_all(run, corpus->problems);
  g_autoptr(GPtrArray) left_out = corpus_left_out(settings->probes);
  note_all(run, left_out);
  if (run->whole)
    fetch_new_versions(runner->db, settings, corpus->probes, run);
  if (!sweep_and_review(settings, runner, run, corpus, TRUE, error) ||
      (run->whole && (!sweep_and_review(settings, runner, run, corpus, FALSE, error) ||
                      !check_any_tried(run, corpus, error))))
    return FALSE;
  // Last, so that no alert waits for it.
  FOR_EACH (Probe, probe, corpus->probes)
    if (probe->kind->compiled && !stop_requested())
      explain_regressions(runner, run, probe);
  return TRUE;
}

// A run that has no cells, or whose cells all err, needs no alert of its own if a probe's already
// stands.
static gboolean has_alert_already(Db *db, const Run *run) {
  const json_t *cells = json_object_get(run->summary, "cells");
  const gboolean has_no_cells = cells && !json_object_size(cells);
  return (has_no_cells || json_object_get(cells, "error")) && !json_object_get(cells, "pass") &&
         !json_object_get(cells, "fail") && changes_any_blocked(db);
}

static gboolean end(const Home *home, Db *db, Run *run, const GError *failure, GError **error) {
  if (stop_requested())
    return error_set(error, "stopped; the next run goes on from here");
  db_begin(db);
  run->state = RUN_FINISHED;
  run->ended = g_get_real_time();
  if (failure && has_alert_already(db, run))
    run_give_up(run, RUN_FAILED, failure->message);
  else if (failure)
    alerts_give_up(db, home, run, RUN_FAILED, failure->message);
  runs_save(db, run);
  return db_commit(db, error);
}

Run *nightly_run(const Settings *settings, gboolean whole, GError **error) {
  const Home *home = settings->home;
  g_autofree char *path = g_build_filename(home->data, "run.lock", NULL);
  g_auto(Lock) lock = home_prepare(home, error) ? wait_for_file(path, error) : -1;
  TrialRunner *runner = lock >= 0 ? trial_runner_open(home, 0, FALSE, error) : NULL;
  if (!runner)
    return NULL;
  g_autoptr(Run) run = begin(settings, runner, whole);
  g_autoptr(GError) failure = NULL;
  carry_out(settings, runner, run, &failure);
  const gboolean stored = end(home, runner->db, run, failure, error);
  trial_runner_close(runner);
  return stored ? g_steal_pointer(&run) : NULL;
}
