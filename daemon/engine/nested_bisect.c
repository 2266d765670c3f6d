#include "engine/nested_bisect.h"

#include "base/progress.h"
#include "base/stop.h"
#include "catalog/commit_history.h"
#include "catalog/releases.h"
#include "engine/file_guide.h"
#include "engine/probe_axes.h"

typedef struct {
  TrialRunner *runner;
  const BisectOptions *options;
  const Probe *probe;
  const Variant *variant;
  Bisection *nested;
} NestedSearch;

// A change of state between two versions.
typedef struct {
  const char *before, *after;
  gboolean is_fix, is_exact;
} Boundary;

// Bisects one variant along `line`, whose ends should be in the two states of `boundary`.
static BisectResult *bisect_line(const NestedSearch *search, const char *axis,
                                 const GPtrArray *line, const Boundary *boundary, GError **error) {
  g_autofree char *section = axis_section(axis);
  BisectOptions options = *search->options;
  PlanOptions *plan = &options.sweep.plan;
  // The commits take the place of the axis that they lie behind.
  g_autoptr(GPtrArray) axes = list_new();
  FOR_EACH (char, used, plan->axes ? plan->axes : search->probe->uses)
    list_add(axes, !strcmp(used, section) ? axis : used);
  g_autoptr(json_t) at = json_copy(plan->at);
  json_object_del(at, section);
  plan->axes = axes;
  plan->at = at;
  plan->variant = search->variant;
  const char *oldest = line->pdata[0], *newest = line->pdata[line->len - 1];
  options.axis = axis;
  options.versions = line;
  options.baseline = NULL;
  options.good = boundary->is_fix ? newest : oldest;
  options.bad = boundary->is_fix ? oldest : newest;
  if (!bisect_run(search->runner, search->probe, &options, search->nested, error))
    return NULL;
  return g_ptr_array_steal_index(search->nested->results, search->nested->results->len - 1);
}

// Commits explain a boundary only if their ends differ as its sides do, and in the same failure.
static void judge(ProbeVerdict *answer, const Verdict *above) {
  Verdict *verdict = answer->verdict;
  g_autofree char *why = NULL;
  if (verdict->doubt == DOUBT_BOUNDS)
    why = g_strdup(answer->note);
  else if (verdict->status == STATUS_GOOD || verdict->status == STATUS_BAD)
    why = g_strdup("those that could be tested all come out the same.");
  else if (verdict->status != STATUS_INCONCLUSIVE && verdict->stage != above->stage)
    why = g_strdup("they fail at another stage.");
  if (!why)
    return;
  verdict->status = STATUS_INCONCLUSIVE;
  verdict->doubt = DOUBT_BOUNDS;
  g_free(answer->note);
  answer->note =
      g_strconcat("No commit here is to blame, and the answer above stands: ", why, NULL);
}

// The commits behind a boundary, as versions of `axis`. NULL without an error if there are none.
static GPtrArray *commits_behind(const Axis *axis, gboolean of_builds, const Boundary *boundary,
                                 GError **error) {
  if (of_builds)
    return commit_history_of_builds(axis, boundary->before, boundary->after, error);
  g_autoptr(GPtrArray) line = commit_history_of_merge(axis, boundary->after, error);
  if (line && !boundary->is_exact)
    return error_null(error,
                      "it is a merge, but an untested commit before it may be to blame instead");
  return g_steal_pointer(&line);
}

static gboolean follow(const NestedSearch *search, BisectResult *result, const char *merge,
                       GError **error);

static gboolean descend(const NestedSearch *search, BisectResult *result, const Axis *above,
                        const Boundary *boundary, GError **error) {
  const gboolean of_builds = !axis_has_commits(above);
  g_autofree char *section = axis_section(above->name);
  g_autofree char *name = g_strconcat(section, AXIS_DERIVED, NULL);
  Axis axis;
  g_autoptr(GError) obstacle = NULL;
  g_autoptr(GPtrArray) line = axis_open(&axis, above->home, name, &obstacle)
                                  ? commits_behind(&axis, of_builds, boundary, &obstacle)
                                  : NULL;
  if (obstacle)
    list_addf(result->not_followed, "%s: %s", boundary->after, obstacle->message);
  if (!line)
    return !stop_requested() || error_set(error, "stopped");
  g_autofree char *within =
      of_builds ? g_strdup_printf("the commits from %s to %s", boundary->before, boundary->after)
                : g_strdup_printf("the merge %s", boundary->after);
  progress_say("looking into %s", within);
  BisectResult *below = bisect_line(search, name, line, boundary, error);
  if (!below)
    return FALSE;
  g_ptr_array_add(result->followed, below);
  judge(below->answer, result->answer->verdict);
  below->within = g_steal_pointer(&within);
  return follow(search, below, of_builds ? NULL : boundary->after, error);
}

static void note_subject(BisectResult *result, const Axis *axis, const char *version) {
  g_autofree char *subject = commit_history_subject(axis, version);
  if (subject)
    json_object_set_new(result->subjects, version, json_text(subject));
}

// `merge` is the one that `result` looks into, or NULL. It may be its own culprit.
static gboolean follow(const NestedSearch *search, BisectResult *result, const char *merge,
                       GError **error) {
  const ProbeVerdict *answer = result->answer;
  Axis axis;
  if (answer->verdict->status == STATUS_INCONCLUSIVE || releases_cover(answer->list) ||
      !axis_open(&axis, search->runner->home, answer->list, NULL))
    return TRUE;
  const gboolean is_git = axis_has_commits(&axis);
  if (!is_git && !axis_setting(&axis, "repository", NULL))
    return TRUE;
  FOR_EACH (Window, window, answer->verdict->windows) {
    const Boundary edges[] = {{window->last_good, window->first_bad, FALSE, window->exact_before},
                              {window->last_bad, window->fixed_in, TRUE, window->exact_after}};
    for (const Boundary *edge = edges; edge < edges + G_N_ELEMENTS(edges); edge++) {
      if (!edge->after)
        continue;
      if (is_git) {
        note_subject(result, &axis, edge->before);
        note_subject(result, &axis, edge->after);
      }
      // A second pack would be written over the first.
      if (!search->nested->packed && g_strcmp0(edge->after, merge) != 0 &&
          !descend(search, result, &axis, edge, error))
        return FALSE;
    }
  }
  return TRUE;
}

// What needs no GPU may have the same answer in every pool.
static gboolean repeats_earlier(const GPtrArray *results, guint index) {
  const ProbeVerdict *answer = ((BisectResult *)results->pdata[index])->answer;
  for (guint i = 0; i < index; i++) {
    const ProbeVerdict *other = ((BisectResult *)results->pdata[i])->answer;
    if (!strcmp(other->variant, answer->variant) &&
        json_equal(other->verdict->series->conditions, answer->verdict->series->conditions))
      return TRUE;
  }
  return FALSE;
}

static gboolean search_pool(Bisection *nested, TrialRunner *runner, const Probe *probe,
                            const BisectOptions *options, GError **error) {
  guint i = nested->results->len;
  BisectOptions guided = *options;
  g_autoptr(GPtrArray) likely = file_guide_find(runner, probe, options, nested, error);
  guided.likely = likely;
  if (!likely || !bisect_run(runner, probe, &guided, nested, error))
    return FALSE;
  while (i < nested->results->len) {
    BisectResult *result = nested->results->pdata[i];
    const NestedSearch search = {runner, options, probe,
                                 probe_verdict_variant(result->answer, probe), nested};
    if (repeats_earlier(nested->results, i))
      g_ptr_array_remove_index(nested->results, i);
    else if (follow(&search, result, NULL, error))
      i++;
    else
      return FALSE;
  }
  return TRUE;
}

Bisection *nested_bisect_run(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                             GError **error) {
  g_autoptr(Bisection) nested = bisection_new();
  return search_pool(nested, runner, probe, options, error) ? g_steal_pointer(&nested) : NULL;
}

Bisection *nested_bisect_everywhere(TrialRunner *runner, Probe *probe, const BisectOptions *options,
                                    GError **error) {
  if (!probe_axes_add(runner->home, probe, options->axis, error))
    return NULL;
  g_autoptr(Bisection) nested = bisection_new();
  for (guint i = 0; trial_runner_use_pool(runner, i); i++)
    if (!search_pool(nested, runner, probe, options, error))
      return NULL;
  if (!stop_requested())
    return g_steal_pointer(&nested);
  error_set(error, "stopped; the trials so far are kept");
  return NULL;
}
