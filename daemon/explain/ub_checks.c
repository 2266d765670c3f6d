#include "explain/ub_checks.h"

#include "probe/flags.h"

static const char *const tools[SANITIZER_TOOLS] = {"memcheck", "racecheck", "synccheck",
                                                   "initcheck"};

// Code built with -G is large and slow, so it proves nothing about a failure of size or time.
static gboolean is_about_cost(const Experiment *bad) {
  return bad->kind == KIND_LIMIT || bad->kind == KIND_TIMEOUT || bad->kind == KIND_OUT_OF_MEMORY;
}

// Only the good side is examined: on the bad one, the compiler may have caused a finding.
UbChecks ub_checks_begin(ExperimentSet *set) {
  const Question *question = set->context.question;
  const Probe *probe = question->probe;
  UbChecks ub_checks = {0};
  if (!set->good || question_baseline(question) || experiment_set_fails_to_compile(set) ||
      is_about_cost(set->bad) || !(probe->kind->linked || probe->kind->launched) ||
      !task_needs_gpu(set->bad->task))
    return ub_checks;
  if (probe->language == LANGUAGE_CUDA && !flags_have(question->bad.variant->flags, FLAGS_DEBUG)) {
    ub_checks.debug = experiment_set_add(set, &question->good, "debug", "with -G");
    list_add(ub_checks.debug->variant.flags, "-G");
    for (Limit limit = 0; limit < LIMITS; limit++)
      experiment_edit_probe(ub_checks.debug)->limits[limit] = -1;
  }
  // A program that has failed without a GPU has nothing for them to look at.
  const gboolean ran_without_gpu = !set->bad->task->waiting && !*set->context.machine->gpu;
  for (size_t i = 0; i < SANITIZER_TOOLS && !ran_without_gpu; i++) {
    Experiment *run = ub_checks.sanitized[i] = experiment_set_add(
        set, &question->good, tools[i], "under compute-sanitizer's %s", tools[i]);
    run->sanitizer = tools[i];
    run->trials = 1;
  }
  return ub_checks;
}

// A race or a bad barrier lies within one kernel, so one in a library's kernel is not the probe's
// doing. A bad access there may be, since the probe gives the library its memory.
static gboolean is_within_library(const Experiment *run) {
  const GPtrArray *libraries = run->task->built ? run->task->built->probe->libraries : NULL;
  if (!libraries || !libraries->len || !run->task->shown ||
      !text_matches("^(race|sync)check$", run->sanitizer))
    return FALSE;
  g_autofree char *name =
      text_capture("^=+ .*?\\bat (?:void )?(?:\\S*::)?(\\w+)[<(+]", run->task->shown->log, 1);
  g_autofree char *defined =
      name ? g_strconcat("__(global|device)__[^;{]*\\b", name, "\\s*\\(", NULL) : NULL;
  return defined && !probe_mentions(run->probe, defined);
}

gboolean ub_checks_conclude(ExperimentSet *set, const UbChecks *ub_checks) {
  gboolean suspect = experiment_is(ub_checks->debug, RESULT_FAILS);
  if (suspect)
    experiment_set_claim(
        set, CITING(ub_checks->debug, set->good),
        "The good side fails in the same way under -G, so it probably passes only by luck.");
  for (size_t i = 0; i < SANITIZER_TOOLS; i++) {
    Experiment *run = ub_checks->sanitized[i];
    if (!experiment_is(run, RESULT_FAILS))
      continue;
    if (is_within_library(run)) {
      experiment_set_claim(set, CITING(run), "%s has a finding in a library's kernel: %s",
                           run->sanitizer, run->reason);
      continue;
    }
    suspect = TRUE;
    experiment_set_claim(set, CITING(run), "compute-sanitizer finds a fault on the good side: %s",
                         run->reason);
  }
  return suspect;
}
