#include "model/change.h"

const char *const change_kind_names[] = {"passing", "regression", "failing", "fix",
                                         "flaky",   "runs",       "blocked", NULL};
const char *const weight_names[] = {"silent", "news", "alert", NULL};

void change_free(Change *change) {
  if (!change)
    return;
  FREE_ALL(change->probe, change->variant, change->axis, change->list, change->gpu, change->arch,
           change->content, change->after, change->by, change->summary, change->conditions,
           change->driver, change->withdraws, change->error, change);
}

json_t *change_json(const Change *change) {
  return json_pack("{ss so ss ss ss ss so so so so ss ss so so so}", "event",
                   change_kind_names[change->kind], "at", json_time(change->at), "probe",
                   change->probe, "variant", change->variant, "axis", change->axis, "list",
                   change->list, "gpu", json_text_or_null(change->gpu), "arch",
                   json_text_or_null(change->arch), "after", json_text_or_null(change->after), "by",
                   json_text_or_null(change->by), "summary", change->summary, "held",
                   change->conditions, "driver", json_text_or_null(change->driver), "withdraws",
                   json_text_or_null(change->withdraws), "error", json_text_or_null(change->error));
}

char *change_heading(const Change *change) {
  if (*change->withdraws)
    return g_strdup_printf("Withdrawn (%s was blamed wrongly)", change->withdraws);
  if (change->kind == CHANGE_BLOCKED)
    return g_strdup("Cannot be tested");
  if (change->kind == CHANGE_FAILING)
    return g_strdup("Failing");
  if (change->kind == CHANGE_FLAKY)
    return g_strdup("Flaky");
  return g_strdup(change->kind == CHANGE_REGRESSION ? "Regression" : "Fixed");
}
