#include "search/explanation_text.h"

#include "base/list.h"

static char *sides_of(const json_t *explanation) {
  const json_t *good = json_object_get(explanation, "good"),
               *bad = json_object_get(explanation, "bad");
  const char *list = json_get_text(explanation, "list"), *failing = json_get_text(bad, "version");
  if (json_says(explanation, "question", "variants"))
    return g_strdup_printf("on %s %s, %s passes and %s fails", list, failing,
                           json_get_text(good, "variant"), json_get_text(bad, "variant"));
  if (json_is_object(good))
    return g_strdup_printf("%s %s passes, %s fails", list, json_get_text(good, "version"), failing);
  return *failing ? g_strdup_printf("%s %s fails", list, failing) : g_strdup(list);
}

char *explanation_text_question(const json_t *explanation) {
  g_autofree char *sides = sides_of(explanation);
  const char *options = json_get_text(explanation, "options");
  return *options ? g_strdup_printf("%s (with %s)", sides, options) : g_steal_pointer(&sides);
}

static void add_commits(GPtrArray *lines, const json_t *commits) {
  if (!json_is_object(commits))
    return;
  list_addf(lines, "In CCCL's history: %s.", json_get_text(commits, "summary"));
  FOR_JSON(window, commits, "windows") {
    const char *const edges[] = {json_get_text(window, "first_bad"),
                                 json_get_text(window, "fixed_in")};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++)
      if (*edges[i])
        list_addf(lines, "%s is \"%s\".", edges[i],
                  json_get_text(json_object_get(commits, "subjects"), edges[i]));
  }
}

GPtrArray *explanation_text_claims(const json_t *explanation) {
  GPtrArray *lines = list_new();
  FOR_JSON(claim, explanation, "claims") {
    g_autoptr(GPtrArray) cited = json_get_list(claim, "experiments");
    g_autoptr(GPtrArray) numbers = list_new();
    FOR_JSON(experiment, explanation, "experiments")
    if (list_has(cited, json_get_text(experiment, "name")))
      list_addf(numbers, "%zu", experiment_index + 1);
    g_autofree char *joined = list_join(numbers, ", ");
    list_addf(lines, "%s [%s]", json_get_text(claim, "text"), joined);
  }
  add_commits(lines, json_object_get(explanation, "commits"));
  return lines;
}

char *explanation_text_outcome(const json_t *experiment) {
  const int passes = (int)json_get_integer(experiment, "passes"),
            failures = (int)json_get_integer(experiment, "failures");
  const char *reason = json_get_text(experiment, "reason");
  if (json_says(experiment, "result", "passes"))
    return g_strdup_printf("passes %d of %d", passes, passes);
  if (json_says(experiment, "result", "fails"))
    return g_strdup_printf("fails %d of %d", failures, passes + failures);
  if (json_says(experiment, "result", "waiting"))
    return g_strdup("waits for a GPU");
  return g_strdup_printf(
      "%s (%s)", json_says(experiment, "result", "not-run") ? "not run" : "fails in another way",
      reason);
}

char *explanation_text_diff(const json_t *diff) {
  return g_strdup_printf("%s of %s (-) and %s (+)", json_get_text(diff, "code"),
                         json_get_text(diff, "good"), json_get_text(diff, "bad"));
}
