#include "explain/cccl_commit.h"

#include "base/progress.h"
#include "base/stop.h"
#include "build/mixed_toolkit.h"
#include "catalog/axis.h"
#include "engine/nested_bisect.h"
#include "search/verdict_text.h"

static char *tag_of(const Experiment *side) {
  const int number = mixed_toolkit_cccl_version(experiment_set_toolkit(side));
  return number ? g_strdup_printf("v%d.%d.%d", number / 100000, number / 100 % 1000, number % 100)
                : NULL;
}

// Under the toolkit that was seen to pass with one side's headers and to fail with the other's.
static Bisection *bisect(ExperimentSet *set, const Install *toolkit, const char *good,
                         const char *bad, GError **error) {
  const Question *question = set->context.question;
  g_autoptr(GPtrArray) axes = list_copy(question->probe->uses);
  list_add_once(axes, AXIS_CCCL);
  g_autoptr(json_t) at = json_copy(question->conditions);
  json_object_set_new(at, AXIS_TOOLKIT, json_text(toolkit->version));
  BisectOptions options = {.sweep = set->options->sweep,
                           .axis = AXIS_CCCL,
                           .is_experiment = TRUE,
                           .good = good,
                           .bad = bad,
                           .allowance = set->options->allowance};
  options.sweep.plan.arch = question->arch;
  options.sweep.plan.at = at;
  options.sweep.plan.axes = axes;
  options.sweep.plan.variant = question->bad.variant;
  return nested_bisect_run(set->context.runner, question->probe, &options, error);
}

static const BisectResult *result_of(const Bisection *nested) { return nested->results->pdata[0]; }

guint cccl_commit_find(ExperimentSet *set, const ComponentSwap *headers) {
  Axis axis;
  if (!axis_open(&axis, set->context.runner->home, AXIS_CCCL, NULL) || !axis_has_commits(&axis))
    return 0;
  Experiment *passing = NULL, *failing = NULL;
  component_swap_pair(headers, &passing, &failing);
  const Install *toolkit = experiment_set_toolkit(passing);
  g_autofree char *good = tag_of(set->good);
  g_autofree char *bad = tag_of(set->bad);
  progress_say("looking for the commit of CCCL");
  g_autoptr(Bisection) nested = good && bad ? bisect(set, toolkit, good, bad, NULL) : NULL;
  // A release is tagged on a branch of its own, which may have gained or lost the change.
  if (nested && !nested->packed && result_of(nested)->answer->verdict->doubt == DOUBT_BOUNDS)
    g_clear_pointer(&nested, bisection_free);
  g_autoptr(GError) error = NULL;
  if (!nested && !stop_requested())
    nested = bisect(set, toolkit, NULL, NULL, &error);
  const BisectResult *result = nested ? result_of(nested) : NULL;
  json_t *commits = result ? verdict_text_json(result->answer->verdict, result->answer->variant)
                           : json_pack("{ss so}", "status", "inconclusive", "summary",
                                       json_text(error ? error->message : "stopped"));
  json_object_set_new(commits, "subjects",
                      result ? json_deep_copy(result->subjects) : json_object());
  set->explanation->commits = commits;
  return nested ? nested->packed : 0;
}
