#include "explain/soundness.h"

#include "base/list.h"
#include "probe/flags.h"

static const char *const tools[SOUNDNESS_TOOLS] = {"memcheck", "racecheck", "synccheck",
                                                   "initcheck"};

// Debug code is large and slow without being wrong.
static gboolean is_about_cost(const Experiment *bad) {
  return bad->kind == KIND_LIMIT || bad->kind == KIND_TIMEOUT || bad->kind == KIND_OUT_OF_MEMORY;
}

// Only the good side is examined: on the bad one, a finding may be the compiler's doing.
Soundness soundness_begin(Inquest *inquest) {
  const Question *question = inquest->rig.question;
  const Probe *probe = question->probe;
  Soundness soundness = {0};
  if (!inquest->good || inquest_at_compile(inquest) || is_about_cost(inquest->bad) ||
      probe->form == FORM_SCRIPT || probe->form == FORM_UNIT || !task_needs_gpu(inquest->bad->task))
    return soundness;
  if (probe->language == LANGUAGE_CUDA && !flags_have(question->bad.variant->flags, FLAGS_DEBUG)) {
    soundness.debug = inquest_add(inquest, &question->good, "debug", "with -G");
    list_add(soundness.debug->variant.flags, "-G");
    for (Limit limit = 0; limit < LIMITS; limit++)
      soundness.debug->probe.limits[limit] = -1;
  }
  for (size_t i = 0; i < SOUNDNESS_TOOLS; i++) {
    Experiment *run = soundness.sanitized[i] =
        inquest_add(inquest, &question->good, tools[i], "under compute-sanitizer's %s", tools[i]);
    run->sanitizer = tools[i];
    run->trials = 1;
  }
  return soundness;
}

gboolean soundness_conclude(Inquest *inquest, const Soundness *soundness) {
  gboolean unsound = experiment_is(soundness->debug, RESULT_FAILS);
  if (unsound)
    inquest_claim(
        inquest, CITING(soundness->debug, inquest->good),
        "The good side fails in the same way under -G, so it probably passes only by luck.");
  for (size_t i = 0; i < SOUNDNESS_TOOLS; i++) {
    Experiment *run = soundness->sanitized[i];
    if (!experiment_is(run, RESULT_FAILS))
      continue;
    unsound = TRUE;
    inquest_claim(inquest, CITING(run), "compute-sanitizer finds a fault on the good side: %s",
                  run->reason);
  }
  return unsound;
}
