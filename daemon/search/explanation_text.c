#include "search/explanation_text.h"

char *explanation_text_question(const Explanation *explanation) {
  const ExplainedSide *good = explanation->good, *bad = explanation->bad;
  const char *list = explanation->list;
  GString *text = g_string_new("");
  if (!bad)
    g_string_append(text, list);
  else if (!good)
    g_string_printf(text, "%s %s fails", list, bad->version);
  else if (explanation->question == QUESTION_VARIANTS)
    g_string_printf(text, "on %s %s, %s passes and %s fails", list, bad->version, good->variant,
                    bad->variant);
  else
    g_string_printf(text, "%s %s passes, %s fails", list, good->version, bad->version);
  if (*explanation->options)
    g_string_append_printf(text, " (with %s)", explanation->options);
  return g_string_free(text, FALSE);
}

GPtrArray *explanation_text_claims(const Explanation *explanation) {
  GPtrArray *lines = list_new();
  FOR_EACH (Claim, claim, explanation->claims) {
    g_autoptr(GPtrArray) numbers = list_new();
    for (guint i = 0; i < explanation->experiments->len; i++) {
      const ExperimentSummary *experiment = explanation->experiments->pdata[i];
      if (list_has(claim->experiments, experiment->name))
        list_addf(numbers, "%u", i + 1);
    }
    g_autofree char *joined = list_join(numbers, ", ");
    list_addf(lines, "%s [%s]", claim->text, joined);
  }
  const char *history = NULL;
  g_autoptr(GPtrArray) commits = explanation_commits(explanation, &history);
  if (explanation->commits)
    list_addf(lines, "In CCCL's history: %s.", history);
  FOR_EACH (BoundaryCommit, commit, commits)
    list_addf(lines, "%s is \"%s\".", commit->id, commit->subject);
  return lines;
}

char *explanation_text_outcome(const ExperimentSummary *experiment) {
  const guint passes = experiment->passes, failures = experiment->failures;
  if (experiment->result == RESULT_PASSES)
    return g_strdup_printf("passes %u of %u", passes, passes);
  if (experiment->result == RESULT_FAILS)
    return g_strdup_printf("fails %u of %u", failures, passes + failures);
  if (experiment->result == RESULT_WAITING)
    return g_strdup("waits for a GPU");
  const char *what = experiment->result == RESULT_NOT_RUN ? "not run" : "fails in another way";
  return g_strdup_printf("%s (%s)", what, experiment->reason ? experiment->reason : "");
}

char *explanation_text_diff(const CodeDiff *diff) {
  return g_strdup_printf("%s of %s (-) and %s (+)", diff->code, diff->good, diff->bad);
}
