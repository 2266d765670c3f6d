#include "explain/ub_checks.h"

#include "base/list.h"
#include "probe/flags.h"

static const char *const tools[SANITIZER_TOOLS] = {"memcheck", "racecheck", "synccheck",
                                                   "initcheck"};

// Debug code is large and slow without being wrong.
static gboolean is_about_cost(const Experiment *bad) {
  return bad->kind == KIND_LIMIT || bad->kind == KIND_TIMEOUT || bad->kind == KIND_OUT_OF_MEMORY;
}

// Only the good side is examined: on the bad one, a finding may be the compiler's doing.
UbChecks ub_checks_begin(Explanation *explaining) {
  const Question *question = explaining->context.question;
  const Probe *probe = question->probe;
  UbChecks ub_checks = {0};
  if (!explaining->good || explanation_at_compile(explaining) || is_about_cost(explaining->bad) ||
      !(probe->kind->linked || probe->kind->launched) || !task_needs_gpu(explaining->bad->task))
    return ub_checks;
  if (probe->language == LANGUAGE_CUDA && !flags_have(question->bad.variant->flags, FLAGS_DEBUG)) {
    ub_checks.debug = explanation_add(explaining, &question->good, "debug", "with -G");
    list_add(ub_checks.debug->variant.flags, "-G");
    for (Limit limit = 0; limit < LIMITS; limit++)
      ub_checks.debug->probe.limits[limit] = -1;
  }
  for (size_t i = 0; i < SANITIZER_TOOLS; i++) {
    Experiment *run = ub_checks.sanitized[i] = explanation_add(
        explaining, &question->good, tools[i], "under compute-sanitizer's %s", tools[i]);
    run->sanitizer = tools[i];
    run->trials = 1;
  }
  return ub_checks;
}

gboolean ub_checks_conclude(Explanation *explaining, const UbChecks *ub_checks) {
  gboolean unsound = experiment_is(ub_checks->debug, RESULT_FAILS);
  if (unsound)
    explanation_claim(
        explaining, CITING(ub_checks->debug, explaining->good),
        "The good side fails in the same way under -G, so it probably passes only by luck.");
  for (size_t i = 0; i < SANITIZER_TOOLS; i++) {
    Experiment *run = ub_checks->sanitized[i];
    if (!experiment_is(run, RESULT_FAILS))
      continue;
    unsound = TRUE;
    explanation_claim(explaining, CITING(run),
                      "compute-sanitizer finds a fault on the good side: %s", run->reason);
  }
  return unsound;
}
