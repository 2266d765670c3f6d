#include "explain/commit.h"

#include "base/list.h"
#include "base/progress.h"
#include "base/stop.h"
#include "catalog/axis.h"
#include "engine/follow.h"
#include "explain/parts.h"
#include "search/wording.h"

static char *tag_of(const Experiment *side) {
  const int number = parts_cccl_version(inquest_toolkit(side));
  return number ? g_strdup_printf("v%d.%d.%d", number / 100000, number / 100 % 1000, number % 100)
                : NULL;
}

// Under the toolkit that was seen to pass with one side's headers and to fail with the other's.
static Inquiry *bisect(Inquest *inquest, const Install *toolkit, const char *good, const char *bad,
                       GError **error) {
  const Question *question = inquest->rig.question;
  g_autoptr(GPtrArray) variants = g_ptr_array_new();
  g_autoptr(GPtrArray) uses = list_copy(question->probe->uses);
  g_ptr_array_add(variants, (gpointer)question->bad.variant);
  Probe probe = *question->probe;
  probe.variants = variants;
  probe.uses = uses;
  // Its trials are experiments too. In the probe's own row they would change that row's verdicts.
  g_autofree char *name = g_strconcat(probe.name, ROW_EXPERIMENT, NULL);
  probe.name = name;
  g_autoptr(GPtrArray) at = list_new();
  list_addf(at, AXIS_TOOLKIT "=%s", toolkit->version);
  const char *axis = NULL;
  json_t *version = NULL;
  json_object_foreach (question->held, axis, version) {
    list_addf(at, "%s=%s", axis, json_string_value(version));
  }
  g_ptr_array_add(at, NULL);
  BisectOptions options = {.sweep = inquest->options->sweep,
                           .axis = AXIS_CCCL,
                           .good = good,
                           .bad = bad,
                           .allowance = inquest->options->allowance};
  options.sweep.plan.arch = question->arch;
  options.sweep.plan.at = (char *const *)at->pdata;
  return follow_run(inquest->rig.bench, &probe, &options, error);
}

static const Finding *finding_of(const Inquiry *inquiry) { return inquiry->findings->pdata[0]; }

guint commit_seek(Inquest *inquest, const Crossing *headers) {
  Axis axis;
  if (!axis_open(&axis, inquest->rig.bench->home, AXIS_CCCL, NULL) ||
      axis.source != &axis_source_git)
    return 0;
  Experiment *passing = NULL, *failing = NULL;
  crossing_pair(headers, &passing, &failing);
  const Install *toolkit = inquest_toolkit(passing);
  g_autofree char *good = tag_of(inquest->good);
  g_autofree char *bad = tag_of(inquest->bad);
  progress_say("looking for the commit of CCCL");
  g_autoptr(Inquiry) inquiry = good && bad ? bisect(inquest, toolkit, good, bad, NULL) : NULL;
  // A release is tagged on a branch of its own, which may have gained or lost the change.
  if (inquiry && !inquiry->packed && finding_of(inquiry)->entry->verdict->doubt == DOUBT_BOUNDS)
    g_clear_pointer(&inquiry, inquiry_free);
  g_autoptr(GError) error = NULL;
  if (!inquiry && !stop_requested())
    inquiry = bisect(inquest, toolkit, NULL, NULL, &error);
  const Finding *finding = inquiry ? finding_of(inquiry) : NULL;
  json_t *commits = finding ? wording_json(finding->entry->verdict, finding->entry->variant)
                            : json_pack("{ss so}", "status", "inconclusive", "summary",
                                        json_text(error ? error->message : "stopped"));
  json_object_set_new(commits, "subjects",
                      finding ? json_deep_copy(finding->subjects) : json_object());
  json_object_set_new(inquest->json, "commits", commits);
  return inquiry ? inquiry->packed : 0;
}
