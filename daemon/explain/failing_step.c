#include "explain/failing_step.h"

static const struct {
  const char *words;
  gboolean early; // it sees nothing that ptxas or the libraries provide
} steps[] = {
    [COMPILE_STAGE_OPTIONS] = {"the compiler's check of its options, before it reads the source",
                               TRUE},
    [COMPILE_STAGE_NVRTC] = {"NVRTC's front end, before any PTX is assembled", TRUE},
    [COMPILE_STAGE_PREPROCESSOR] = {"the host compiler's preprocessor", TRUE},
    [COMPILE_STAGE_CUDAFE] = {"cudafe++", TRUE},
    [COMPILE_STAGE_CICC] = {"cicc", TRUE},
    [COMPILE_STAGE_PTXAS] = {"ptxas", FALSE},
    [COMPILE_STAGE_FATBINARY] = {"fatbinary", FALSE},
    [COMPILE_STAGE_HOST_COMPILER] = {"the host compiler, on the host code that nvcc generates",
                                     TRUE},
    [COMPILE_STAGE_NVLINK] = {"nvlink", FALSE},
    [COMPILE_STAGE_LINKER] = {"the host linker", FALSE},
};

static gboolean rejects_options(const Experiment *bad) {
  return experiment_is(bad, RESULT_FAILS) && bad->stage == STAGE_COMPILE &&
         text_matches("\\b(nvcc fatal\\s*|nvrtc: error): .*\\b(option|architecture)\\b",
                      bad->reason);
}

// For a probe that must not compile, the step to find is the one that rejects it on the good side.
static gboolean wrongly_compiles(const ExperimentSet *set) {
  return set->context.question->probe->must_not_compile && set->bad->kind == KIND_WRONG_RESULT;
}

Experiment *failing_step_begin(ExperimentSet *set) {
  const Question *question = set->context.question;
  if (!experiment_set_fails_to_compile(set) || set->bad->kind == KIND_LIMIT ||
      set->bad->kind == KIND_SLOWER || question->probe->language != LANGUAGE_CUDA)
    return NULL;
  if (rejects_options(set->bad))
    return set->bad;
  const Side *side = wrongly_compiles(set) ? &question->good : &question->bad;
  if (!side->variant)
    return NULL;
  if (build_spec_uses_nvrtc(question->probe))
    return experiment_set_add_product(set, side, "stage", TRUE);
  return wrongly_compiles(set) ? set->good : set->bad; // nvcc's compile says where it stopped
}

static CompileStage step_of(const ExperimentSet *set, const Experiment *experiment) {
  if (rejects_options(set->bad))
    return COMPILE_STAGE_OPTIONS;
  const gboolean of_good_side = wrongly_compiles(set);
  const gboolean stopped = experiment->result == (of_good_side ? RESULT_PASSES : RESULT_FAILS);
  const gboolean got_through = experiment->result == (of_good_side ? RESULT_FAILS : RESULT_PASSES);
  if (!stopped && !got_through)
    return COMPILE_STAGE_UNKNOWN;
  if (build_spec_uses_nvrtc(set->context.question->probe))
    return stopped ? COMPILE_STAGE_NVRTC : COMPILE_STAGE_PTXAS;
  const Built *built = experiment->task->built;
  return stopped && built ? built->probe->failed_step : COMPILE_STAGE_UNKNOWN;
}

CompileStage failing_step_conclude(ExperimentSet *set, Experiment *experiment) {
  const CompileStage step = experiment ? step_of(set, experiment) : COMPILE_STAGE_UNKNOWN;
  if (step == COMPILE_STAGE_UNKNOWN)
    return step;
  const gboolean is_plain_host_code =
      step == COMPILE_STAGE_HOST_COMPILER && set->context.question->probe->host_language;
  experiment_set_claim(set, CITING(experiment), "%s in %s.",
                       wrongly_compiles(set) ? "The good side rejects the code"
                                             : "The compile fails",
                       is_plain_host_code ? "the host compiler" : steps[step].words);
  return step;
}

const char *failing_step_words(CompileStage stage) { return steps[stage].words; }

gboolean failing_step_is_after_ptxas(CompileStage stage) {
  return stage != COMPILE_STAGE_UNKNOWN && stage != COMPILE_STAGE_PTXAS && !steps[stage].early;
}

gboolean failing_step_is_early(CompileStage stage) { return steps[stage].early; }
