#include "service/blocked.h"

#include "base/progress.h"
#include "db/changes.h"
#include "service/alerts.h"

// Whether a version that has passed was skipped, or erred, when it was last tried.
static gboolean has_stopped_running(const VersionResult *result) {
  return result && result->passes &&
         (result->latest->outcome == OUTCOME_SKIP || result->latest->outcome == OUTCOME_ERROR);
}

static const VersionResult *newest_result(const Line *line) {
  const Task *newest = line->tasks->pdata[line->tasks->len - 1];
  return verdict_result(line->answer->verdict, cell_version(newest->asked, line->axis));
}

// Why one line's newest version was not tested, or NULL if it was. A skip of only that version is
// expected, as when a probe requires an older one, unless it used to pass.
static char *obstacle_on(const TrialRunner *runner, const Line *line) {
  const Task *newest = line->tasks->pdata[line->tasks->len - 1];
  const char *version = cell_version(newest->asked, line->axis);
  const VersionResult *result = newest_result(line);
  const Outcome outcome = task_outcome(newest);
  const char *reason = result ? result->latest->reason : "";
  if (newest->shown)
    reason = newest->shown->reason;
  gboolean any_tested = FALSE;
  FOR_EACH (Task, task, line->tasks)
    any_tested |= outcome_is_evidence(task_outcome(task));

  if (outcome == OUTCOME_WAITING && !(result && result->passes && !result->has_run))
    return g_strdup_printf("it needs a GPU, and %s", executor_machine(runner->executor)->problem);
  if (outcome == OUTCOME_ERROR)
    return g_strdup_printf("%s could not be tried: %s", version, reason);
  if (outcome == OUTCOME_SKIP && !any_tested)
    return g_strdup_printf("every version was skipped: %s", reason);
  if (outcome == OUTCOME_SKIP && has_stopped_running(result))
    return g_strdup_printf("%s used to pass, and is skipped: %s", version, reason);
  if (outcome == OUTCOME_FAIL && result && result->counts_as == COUNTS_AS_DIFFERENT)
    return g_strdup_printf("%s fails in another way: %s", version, reason);
  return NULL;
}

// An axis is blocked when it is in every GPU pool. `lines` are the variant's.
static char *obstacle_along(const TrialRunner *runner, const GPtrArray *lines, const char *axis) {
  g_autofree char *obstacle = NULL;
  FOR_EACH (Line, line, lines) {
    if (strcmp(line->axis, axis) != 0)
      continue;
    g_free(obstacle);
    obstacle = obstacle_on(runner, line);
    if (!obstacle)
      break;
  }
  return g_steal_pointer(&obstacle);
}

// `*axis` gets the one that is blocked.
static char *obstacle_of(const TrialRunner *runner, const Probe *probe, const GPtrArray *lines,
                         const char **axis) {
  *axis = probe->uses->pdata[0];
  if (!lines)
    return g_strdup("no version is installed to try it on; see `cubisect list`");
  FOR_EACH (char, used, probe->uses) {
    char *obstacle = obstacle_along(runner, lines, used);
    if (obstacle) {
      *axis = used;
      return obstacle;
    }
  }
  return NULL;
}

// Before a variant's first nightly run, only its trials can tell that it used to run.
static gboolean ran_before(const GPtrArray *lines) {
  for (guint i = 0; lines && i < lines->len; i++)
    if (has_stopped_running(newest_result(lines->pdata[i])))
      return TRUE;
  return FALSE;
}

static void review_variant(TrialRunner *runner, const Run *run, const Probe *probe,
                           const Variant *variant, const GPtrArray *lines) {
  const char *axis = NULL;
  g_autofree char *obstacle = obstacle_of(runner, probe, lines, &axis);
  g_autoptr(Change) last = changes_last_about_running(runner->db, probe->name, variant->name);
  const gboolean used_to_run = last ? last->kind == CHANGE_RUNS : obstacle && ran_before(lines);
  if (used_to_run == !obstacle)
    return;
  Change change = {.run = run->id,
                   .at = g_get_real_time(),
                   .probe = probe->name,
                   .variant = variant->name,
                   .axis = (char *)axis,
                   .list = (char *)axis_version_list(axis, probe_toolkits(probe)),
                   .gpu = "",
                   .arch = "",
                   .driver = "",
                   .content = probe->content,
                   .kind = obstacle ? CHANGE_BLOCKED : CHANGE_RUNS,
                   .after = "",
                   .by = "",
                   .summary = obstacle ? obstacle : "",
                   .conditions = "",
                   .withdraws = "",
                   .weight = obstacle ? WEIGHT_ALERT : WEIGHT_SILENT};
  changes_add(runner->db, &change);
  if (obstacle) {
    alerts_queue_change(runner->db, runner->home, &change);
    progress_say("blocked: %s:%s, %s: %s", probe->name, variant->name, change.list, obstacle);
  }
}

// "PROBE:VARIANT" -> its lines.
static GHashTable *lines_by_variant(const Plan *plan) {
  GHashTable *lines = TABLE_OF(g_ptr_array_unref);
  FOR_EACH (Line, line, plan->lines) {
    g_autofree char *key = g_strconcat(line->row->probe, ":", line->row->variant, NULL);
    if (!g_hash_table_contains(lines, key))
      g_hash_table_insert(lines, g_strdup(key), g_ptr_array_new());
    g_ptr_array_add(g_hash_table_lookup(lines, key), line);
  }
  return lines;
}

void blocked_review(TrialRunner *runner, const Run *run, const GPtrArray *probes,
                    const Sweep *sweep) {
  g_autoptr(GHashTable) lines = lines_by_variant(sweep->plan);
  db_begin(runner->db);
  FOR_EACH (Probe, probe, probes) {
    FOR_EACH (Variant, variant, probe->variants) {
      g_autofree char *key = g_strconcat(probe->name, ":", variant->name, NULL);
      review_variant(runner, run, probe, variant, g_hash_table_lookup(lines, key));
    }
  }
  db_commit(runner->db, NULL); // a failure sticks, and ends the run
}
