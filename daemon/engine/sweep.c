// A sweep tries the tasks that are due, reads each line's verdict, and then tries again whatever
// the verdicts ask for (see search/confirmation.c) until they ask for nothing. The nightly review
// and `explain` confirm through this loop too.
//
// GPU pools are swept one after another, each with a plan of its own, and merged into the first.
#include "engine/sweep.h"

#include "base/progress.h"
#include "base/stop.h"
#include "db/trials.h"
#include "engine/baseline_choice.h"
#include "engine/pack_io.h"
#include "engine/probe_axes.h"
#include "engine/row_inputs.h"
#include "search/version_results.h"

// The verdict caps confirmations by cell. This ends a sweep whose confirmations keep erring.
enum { MOST_ROUNDS = 32 };

void sweep_free(Sweep *sweep) {
  if (!sweep)
    return;
  plan_free(sweep->plan);
  UNREF_LISTS(sweep->answers, sweep->unreached, sweep->absorbed);
  g_free(sweep);
}

static const char *version_on(const Line *line, const Task *task) {
  return cell_version(task->left_out ? task->asked : task_cell(task), line->axis);
}

// Trials under a compat driver speak only for that driver. Along the driver axis, only trials with
// all other versions equal do.
static gboolean bears_on(const Cell *cell, const Task *task, const char *axis) {
  if (strcmp(axis, AXIS_DRIVER) != 0)
    return !machine_used_compat(cell) ||
           (task->compat && !strcmp(cell_version(cell, AXIS_DRIVER), task->compat->version));
  g_autoptr(json_t) others = json_deep_copy(cell->versions);
  json_object_del(others, AXIS_DRIVER);
  return json_equal(others, task->cell->versions);
}

static gboolean same_target(const Cell *cell, const Task *task) {
  return !strcmp(cell->arch, task->asked->arch) &&
         (!*cell->gpu || !strcmp(cell->gpu, task->asked->gpu));
}

// What the version did when last tried or, if it never was, what its nearest tried neighbour did.
static const Tally *last_known(const GPtrArray *cell_counts, const Order *known, const char *axis,
                               const Task *task) {
  const char *version = cell_version(task->asked, axis);
  const Tally *nearest = NULL;
  const char *nearest_version = NULL;
  gboolean has_own = FALSE; // until a GPU model has a history, that of the others stands in
  FOR_EACH (CellCounts, counts, cell_counts)
    has_own |= same_target(counts->cell, task) && (*counts->cell->gpu || !*task->asked->gpu);
  FOR_EACH (CellCounts, counts, cell_counts) {
    if (has_own && !same_target(counts->cell, task))
      continue;
    const Tally *latest = tallies_latest(counts->tallies);
    const char *other = cell_version(counts->cell, axis);
    if (!latest || !(outcome_is_evidence(latest->outcome) || tally_may_be_failure(latest)) ||
        !bears_on(counts->cell, task, axis))
      continue;
    gboolean better = !nearest;
    if (nearest) {
      // An older version is preferred to a newer one, and the nearer of two on one side.
      const gboolean older = order_compare(known, other, version) <= 0;
      const gboolean was_older = order_compare(known, nearest_version, version) <= 0;
      const int order = order_compare(known, other, nearest_version);
      if (order)
        better = older != was_older ? older : older == (order > 0);
      else
        better = latest->last.run > nearest->last.run;
    }
    if (better) {
      nearest = latest;
      nearest_version = other;
    }
  }
  return nearest;
}

// Stores the rows, and gives each line its tasks.
static gboolean make_tasks(TrialRunner *runner, Plan *plan, GError **error) {
  db_begin(runner->db);
  for (guint i = 0; i < plan->rows->len; i++)
    row_inputs_save_row(runner->db, plan->rows->pdata[i], plan_probe_of_row(plan, i), runner->run);
  db_commit(runner->db, NULL);
  FOR_EACH (Line, line, plan->lines) {
    if (plan_is_timed(line) && !baseline_choice_settle(runner, plan, line, error))
      return FALSE;
    plan_add_tasks(plan, line, NULL);
  }
  return TRUE;
}

// Notes which failures would not be new.
static void read_history(TrialRunner *runner, const Plan *plan) {
  FOR_EACH (Line, line, plan->lines) {
    g_autoptr(GPtrArray) cell_counts = trials_records(runner->db, line->row->id);
    g_autoptr(Order) known =
        catalog_known(runner->home, axis_version_list(line->axis, line->row->toolkits));
    FOR_EACH (Task, task, line->tasks) {
      const Tally *last = last_known(cell_counts, known, line->axis, task);
      task->failed_before |= last && last->outcome == OUTCOME_FAIL;
      if (last && tally_may_be_failure(last))
        trial_set_text(&task->signature_before, last->signature);
    }
  }
}

// The line's verdict under this sweep's conditions, among the versions that `at` (or NULL) leaves.
static ProbeVerdict *verdict_of(TrialRunner *runner, Catalog *catalog, const Line *line,
                                json_t *at) {
  const Task *like = line->tasks->pdata[0];
  FOR_EACH (Task, task, line->tasks)
    if (task->ran_in)
      like = task;
  g_autoptr(Cell) conditions = cell_copy(task_cell(like));
  if (!like->ran_in && !runner->packing)
    trial_runner_stamp(runner, like, conditions);
  return verdict_query_row(runner->db, catalog, line->row, line->axis, conditions, at);
}

// When a sweep last saw the task's own cell among the verdict's; 0 for never.
static gint64 last_seen(const ProbeVerdict *answer, const Task *task) {
  const Series *series = answer->verdict->series;
  const char *axis = series->axis;
  gint64 seen = 0;
  FOR_EACH (VersionCounts, at_version, series->versions) {
    if (strcmp(at_version->version, cell_version(task->asked, axis)) != 0)
      continue;
    FOR_EACH (CellCounts, counts, answer->cell_counts)
      if (g_ptr_array_find(at_version->cells, counts->cell, NULL) &&
          (!strcmp(axis, AXIS_DRIVER) || !strcmp(json_get_text(counts->cell->builds, axis),
                                                 json_get_text(task->cell->builds, axis))))
        seen = MAX(seen, counts->seen);
  }
  return seen;
}

// Gives the tasks that are due, and marks the others.
static GPtrArray *choose_due(TrialRunner *runner, const Sweep *sweep, const SweepOptions *options) {
  for (guint i = 0; options->resume && i < sweep->plan->lines->len; i++) {
    const Line *line = sweep->plan->lines->pdata[i];
    g_autoptr(ProbeVerdict) answer = verdict_of(runner, sweep->catalog, line, NULL);
    FOR_EACH (Task, task, line->tasks) {
      const gint64 seen = last_seen(answer, task);
      if (!seen)
        continue;
      task->stored =
          verdict_result(answer->verdict, cell_version(task->asked, line->axis))->latest->outcome;
      task->left_out =
          seen >= options->resume || (options->only_untried && task->stored != OUTCOME_ERROR &&
                                      task->stored != OUTCOME_WAITING);
    }
  }
  GPtrArray *due = g_ptr_array_new();
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (!task->left_out)
      g_ptr_array_add(due, task);
  return due;
}

// What a version lacks, or words of failure that it prints, are a failure only beside other
// versions.
static void show_as_judged(Task *task, const VersionResult *result) {
  Trial *trial = task->shown;
  if (!trial || !result || trial->outcome == OUTCOME_FAIL || task->waiting)
    return;
  const Tally *latest = result->latest;
  if (latest->outcome != OUTCOME_FAIL || !*trial->signature ||
      strcmp(latest->signature, trial->signature) != 0)
    return;
  trial->outcome = OUTCOME_FAIL;
  trial->kind = latest->kind;
  trial_set_text(&trial->reason, latest->reason);
  task->failed_before |= !g_strcmp0(task->signature_before, trial->signature);
}

// `newest` is a version to confirm besides those that the verdict asks for, or NULL.
static gboolean wants_again(const Verdict *verdict, const Task *task, const char *version,
                            const char *newest) {
  if (!list_has(verdict->wanted, version) && g_strcmp0(newest, version) != 0)
    return FALSE;
  // A cell that waits for a GPU can still confirm that it compiles.
  const Outcome outcome = task_outcome(task);
  return outcome_is_evidence(outcome) ||
         (outcome == OUTCOME_WAITING && verdict->stage == STAGE_COMPILE);
}

// Reads the verdicts that `changed` (NULL: all) may have altered. Gives the tasks that they want
// tried again.
static GPtrArray *judge(TrialRunner *runner, Sweep *sweep, const SweepOptions *options,
                        const GPtrArray *changed) {
  GPtrArray *wanted = g_ptr_array_new();
  g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
  for (guint i = 0; changed && i < changed->len; i++)
    g_hash_table_add(rows, ((Task *)changed->pdata[i])->row);
  g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
  FOR_EACH (Line, line, sweep->plan->lines) {
    if (changed && !g_hash_table_contains(rows, line->row))
      continue;
    probe_verdict_free(line->answer);
    const ProbeVerdict *answer = line->answer = verdict_of(runner, sweep->catalog, line, NULL);
    // Versions that --at makes neighbours may have a boundary that the whole history has elsewhere.
    const gboolean narrowed = json_object_size(options->plan.at) && line->tasks->len > 1;
    g_autoptr(ProbeVerdict) asked =
        narrowed ? verdict_of(runner, sweep->catalog, line, options->plan.at) : NULL;
    const char *newest =
        options->confirm_newest && !changed ? verdict_unconfirmed_newest(answer->verdict) : NULL;
    FOR_EACH (Task, task, line->tasks) {
      const char *version = version_on(line, task);
      show_as_judged(task, verdict_result(answer->verdict, version));
      const gboolean is_wanted = wants_again(answer->verdict, task, version, newest) ||
                                 (asked && wants_again(asked->verdict, task, version, NULL));
      if (is_wanted && g_hash_table_add(listed, task))
        g_ptr_array_add(wanted, task);
    }
  }
  return wanted;
}

static gboolean confirm(TrialRunner *runner, Sweep *sweep, const SweepOptions *options,
                        GError **error) {
  g_autoptr(GPtrArray) wanted = judge(runner, sweep, options, NULL);
  for (int round = 0; wanted->len && round < MOST_ROUNDS; round++) {
    g_autoptr(GPtrArray) tried = g_steal_pointer(&wanted);
    FOR_EACH (Task, task, tried)
      task->left_out = FALSE;
    if (!trial_runner_try(runner, tried, TRUE, error))
      return FALSE;
    wanted = judge(runner, sweep, options, tried);
  }
  return db_check(runner->db, error);
}

static double seconds_since(gint64 start) {
  return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

// Starts anew each line that has shown a version to be faster than its baseline. Gives their tasks.
static GPtrArray *move_baselines(TrialRunner *runner, Sweep *sweep, GError **error) {
  Plan *plan = sweep->plan;
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (Line, line, plan->lines) {
    const char *faster = line->answer->verdict->faster;
    gboolean works = FALSE;
    const Install *before = line->baseline;
    if (!faster || !before)
      continue;
    if (!baseline_choice_try(runner, plan, line, faster, &works, error))
      return NULL;
    if (!line->baseline) { // it is no longer installed
      line->baseline = before;
      continue;
    }
    FOR_EACH (Task, task, line->tasks)
      g_ptr_array_remove(plan->tasks, task);
    g_ptr_array_set_size(line->tasks, 0);
    plan_add_tasks(plan, line, NULL);
    g_ptr_array_extend(tasks, line->tasks, NULL, NULL);
  }
  return g_steal_pointer(&tasks);
}

static gboolean try_and_confirm(TrialRunner *runner, Sweep *sweep, const SweepOptions *options,
                                gint64 start, GError **error) {
  if (!make_tasks(runner, sweep->plan, error))
    return FALSE;
  read_history(runner, sweep->plan);
  g_autoptr(GPtrArray) due = choose_due(runner, sweep, options);
  if (!db_check(runner->db, error) || !trial_runner_try(runner, due, FALSE, error))
    return FALSE;
  sweep->run_seconds = seconds_since(start);
  if (!confirm(runner, sweep, options, error))
    return FALSE;
  for (int moves = 0; moves < MOST_BASELINE_MOVES && !runner->packing; moves++) {
    g_autoptr(GPtrArray) moved = move_baselines(runner, sweep, error);
    if (moved && !moved->len)
      break;
    if (!moved || !trial_runner_try(runner, moved, FALSE, error) ||
        !confirm(runner, sweep, options, error))
      return FALSE;
  }
  sweep->confirm_seconds = seconds_since(start) - sweep->run_seconds;

  return !options->pack || pack_io_write(runner, sweep->plan, options->pack, &sweep->packed, error);
}

static Sweep *sweep_pool(TrialRunner *runner, Catalog *catalog, const GPtrArray *probes,
                         const SweepOptions *options, gint64 start, GError **error) {
  g_autoptr(Sweep) sweep = STRUCT_NEW(Sweep, .catalog = catalog, .answers = g_ptr_array_new(),
                                      .unreached = list_new(), .absorbed = LIST_OF(sweep_free));
  sweep->plan =
      plan_new(probes, catalog, executor_machine(runner->executor), &options->plan, error);
  if (!sweep->plan)
    return NULL;
  FOR_EACH (char, problem, catalog_problems(catalog))
    progress_say("cubisect: %s", problem);
  FOR_EACH (char, note, sweep->plan->notes)
    progress_say("cubisect: %s", note);
  return try_and_confirm(runner, sweep, options, start, error) ? g_steal_pointer(&sweep) : NULL;
}

static void move_item(GPtrArray *to, const GPtrArray *from, guint index) {
  g_ptr_array_add(to, from->pdata[index]);
  from->pdata[index] = NULL;
}

// Takes `other`. What needs no GPU may be the very same cells in both pools, and is listed once.
static void absorb(Sweep *sweep, Sweep *other) {
  g_autoptr(GHashTable) cells = g_hash_table_new(g_int64_hash, g_int64_equal);
  g_autoptr(GHashTable) fresh = g_hash_table_new(NULL, NULL);
  FOR_EACH (Task, task, sweep->plan->tasks)
    if (task_cell(task)->id)
      g_hash_table_add(cells, (gpointer)&task_cell(task)->id);
  for (guint i = 0; i < other->plan->tasks->len; i++) {
    Task *task = other->plan->tasks->pdata[i];
    if (!g_hash_table_contains(cells, &task_cell(task)->id) && g_hash_table_add(fresh, task))
      move_item(sweep->plan->tasks, other->plan->tasks, i);
  }
  for (guint i = 0; i < other->plan->lines->len; i++) {
    gboolean differs = FALSE;
    FOR_EACH (Task, task, ((Line *)other->plan->lines->pdata[i])->tasks)
      differs |= g_hash_table_contains(fresh, task);
    if (differs)
      move_item(sweep->plan->lines, other->plan->lines, i);
  }

  sweep->run_seconds += other->run_seconds;
  sweep->confirm_seconds += other->confirm_seconds;
  g_ptr_array_add(sweep->absorbed, other);
}

Sweep *sweep_run(TrialRunner *runner, Catalog *catalog, const GPtrArray *probes,
                 const SweepOptions *options, GError **error) {
  gint64 start = g_get_monotonic_time();
  runner->trials = options->trials;
  runner->packing = options->pack != NULL;
  runner->usual = !json_object_size(options->plan.at) && !options->plan.along;
  // Looking at the toolkits overlaps with the driver's start.
  FOR_EACH (Probe, probe, probes) {
    probe_axes_choose_toolkits(catalog, probe);
    if (list_has(probe->uses, AXIS_TOOLKIT))
      catalog_installed(catalog, probe_toolkits(probe));
  }
  g_autoptr(Sweep) all = NULL;
  g_autoptr(GPtrArray) unreached = list_new();
  for (guint i = 0; trial_runner_use_pool(runner, i); i++, start = g_get_monotonic_time()) {
    g_autoptr(GError) failure = NULL;
    if (!trial_runner_machine(runner, &failure)) {
      list_add(unreached, failure->message);
      continue;
    }
    Sweep *sweep = sweep_pool(runner, catalog, probes, options, start, error);
    if (!sweep)
      return NULL;
    if (all)
      absorb(all, sweep);
    else
      all = sweep;
  }
  if (!all || stop_requested())
    return error_null(error, "%s", stop_requested() ? "stopped" : (char *)unreached->pdata[0]);
  list_extend(all->unreached, unreached);
  FOR_EACH (Line, line, all->plan->lines)
    g_ptr_array_add(all->answers, line->answer);
  return g_steal_pointer(&all);
}
