// A baseline is kept from one command to the next, since only trials against one baseline form a
// series. It moves to a version that is found to be faster. If it is no longer installed, a version
// that was as fast takes its place: any other might be slow already, and so make the rest look
// good.
//
// Each baseline that is tried starts a new run, so that its series is the latest one.
#include "engine/baseline_choice.h"

#include "db/rows.h"
#include "db/runs.h"
#include "db/trials.h"

static const char *list_of(const Line *line) {
  return axis_version_list(line->axis, line->row->toolkits);
}

// What a sweep chose by itself comes first, so that a bisection with --good does not move the
// nightly run's baseline.
static gboolean comes_first(const CellCounts *a, const CellCounts *b) {
  if (a->usual != b->usual)
    return a->usual > b->usual;
  return a->seen != b->seen ? a->seen > b->seen : *a->cell->gpu != 0;
}

// The latest cell that was timed on the line, under the conditions of `like`.
static const Cell *latest_timed(const GPtrArray *cell_counts, const Line *line, const Cell *like) {
  const CellCounts *latest = NULL;
  FOR_EACH (CellCounts, counts, cell_counts) {
    const Cell *cell = counts->cell;
    if (strcmp(cell_baseline(cell).axis, line->axis) != 0 || strcmp(cell->arch, like->arch) != 0 ||
        (*like->gpu && strcmp(cell->gpu, like->gpu) != 0))
      continue;
    if (!latest || comes_first(counts, latest))
      latest = counts;
  }
  return latest ? latest->cell : NULL;
}

static int by_ratio(gconstpointer a, gconstpointer b) {
  const double x = stats_mean(&(*(VersionResult *const *)a)->measured);
  const double y = stats_mean(&(*(VersionResult *const *)b)->measured);
  return (x > y) - (x < y);
}

GPtrArray *baseline_choice_list(TrialRunner *runner, const Plan *plan, const Line *line,
                                const GPtrArray *others, gboolean *is_proven) {
  g_autoptr(Task) task = plan_task_new(plan, line, line->choices->pdata[0]);
  if (!runner->packing)
    trial_runner_stamp(runner, task, task->cell);
  g_autoptr(GPtrArray) cell_counts = trials_records(runner->db, line->row->id);
  const Cell *last = latest_timed(cell_counts, line, task->cell);
  *is_proven = FALSE;
  if (!last)
    return list_copy(others);
  g_autoptr(ProbeVerdict) answer =
      verdict_query_row(runner->db, plan->context.catalog, line->row, line->axis, last, NULL);
  const Verdict *verdict = answer->verdict;
  const VersionResult *own = verdict_result(verdict, cell_baseline(last).version);
  GPtrArray *versions = list_new();
  if (verdict->faster)
    list_add(versions, verdict->faster);
  if (own && own->passes) {
    list_add(versions, own->version);
    *is_proven = !verdict->faster && own->latest->outcome == OUTCOME_PASS;
  }
  g_autoptr(GPtrArray) good = g_ptr_array_new();
  gboolean ends_slower = FALSE;
  FOR_EACH (VersionResult, result, verdict->results) {
    if (result->counts_as == COUNTS_AS_GOOD)
      g_ptr_array_add(good, result);
    if (COUNTS_AS_TESTED & COUNTS_AS_BIT(result->counts_as))
      ends_slower = result->failure && result->failure->kind == KIND_SLOWER;
  }
  g_ptr_array_sort(good, by_ratio);
  FOR_EACH (VersionResult, result, good)
    list_add_once(versions, result->version);
  for (guint i = 0; !ends_slower && i < others->len; i++)
    list_add_once(versions, others->pdata[i]);
  return versions;
}

static void start_new_run(TrialRunner *runner, const Line *line) {
  runner->run = runs_new_mark(runner->db);
  rows_save(runner->db, line->row, runner->run); // so that the next mark is a later one
}

gboolean baseline_choice_try(TrialRunner *runner, const Plan *plan, Line *line, const char *version,
                             gboolean *works, GError **error) {
  line->baseline = catalog_find(plan->context.catalog, list_of(line), version);
  *works = FALSE;
  if (!line->baseline)
    return TRUE;
  start_new_run(runner, line);
  g_autoptr(Task) task = plan_task_new(plan, line, (Install *)line->baseline);
  task->request.trials = 1;
  g_autoptr(GPtrArray) tasks = list_of_one(task);
  if (!trial_runner_try(runner, tasks, FALSE, error))
    return FALSE;
  *works = task_outcome(task) == OUTCOME_PASS || task_outcome(task) == OUTCOME_WAITING;
  return TRUE;
}

// The line's versions, oldest first. For a single one, those before it, the nearest first.
static GPtrArray *versions_to_offer(const Plan *plan, const Line *line) {
  if (line->choices->len > 1)
    return install_versions(line->choices);
  GPtrArray *older = list_new();
  FOR_EACH (Install, install, catalog_installed(plan->context.catalog, list_of(line))) {
    if (install == line->choices->pdata[0])
      break;
    g_ptr_array_insert(older, 0, g_strdup(install->version));
  }
  if (!older->len && catalog_installed(plan->context.catalog, list_of(line))->len > 1)
    list_add(older, ((Install *)line->choices->pdata[0])->version);
  return older;
}

gboolean baseline_choice_settle(TrialRunner *runner, const Plan *plan, Line *line, GError **error) {
  Catalog *catalog = plan->context.catalog;
  g_autoptr(GPtrArray) others = versions_to_offer(plan, line);
  gboolean works = FALSE;
  g_autoptr(GPtrArray) versions = baseline_choice_list(runner, plan, line, others, &works);
  line->baseline = works ? catalog_find(catalog, list_of(line), versions->pdata[0]) : NULL;
  if (line->baseline)
    return TRUE;
  REMOVE_IF(char, each, versions, !catalog_find(catalog, list_of(line), each));
  FOR_EACH (char, version, versions) {
    if (!baseline_choice_try(runner, plan, line, version, &works, error))
      return FALSE;
    if (works)
      return TRUE;
  }
  // With none that works, the sweep goes on to show how each version fails by itself.
  line->baseline = versions->len ? catalog_find(catalog, list_of(line), versions->pdata[0]) : NULL;
  start_new_run(runner, line);
  return TRUE;
}
