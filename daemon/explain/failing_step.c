#include "explain/failing_step.h"

#include "base/list.h"
#include "base/text.h"
#include "probe/flags.h"

#include <string.h>

// The first pattern that the last command matches decides.
static const struct {
  CompileStage stage;
  const char *pattern, *words;
  gboolean early;
} stages[] = {
    {COMPILE_STAGE_OPTIONS, NULL, "the compiler's check of its options, before it reads the source",
     TRUE},
    {COMPILE_STAGE_NVRTC, NULL, "NVRTC's front end, before any PTX is assembled", TRUE},
    {COMPILE_STAGE_PTXAS, "^(\"[^\"]*|\\S*)\\bptxas\"? ", "ptxas", FALSE},
    {COMPILE_STAGE_CUDAFE, "^(\"[^\"]*|\\S*)\\bcudafe\\+\\+\"? ", "cudafe++", TRUE},
    {COMPILE_STAGE_CICC, "^(\"[^\"]*|\\S*)\\bcicc\"? ", "cicc", TRUE},
    {COMPILE_STAGE_FATBINARY, "^(\"[^\"]*|\\S*)\\bfatbinary\"? ", "fatbinary", FALSE},
    {COMPILE_STAGE_NVLINK, "^(\"[^\"]*|\\S*)\\bnvlink\"? ", "nvlink", FALSE},
    {COMPILE_STAGE_PREPROCESSOR, " -E ", "the host compiler's preprocessor", TRUE},
    {COMPILE_STAGE_HOST_COMPILER, "\\.cudafe1\\.cpp\"",
     "the host compiler, on the host code that nvcc generates", TRUE},
    {COMPILE_STAGE_HOST_COMPILER, " -c -x c(\\+\\+)? (?!.*-DFATBINFILE)", "the host compiler",
     TRUE},
    {COMPILE_STAGE_LINKER, "--start-group", "the host linker", FALSE},
};

enum { STAGE_OPTIONS, STAGE_NVRTC, STAGE_PTXAS };

static gboolean rejects_options(const Experiment *bad) {
  return experiment_is(bad, RESULT_FAILS) && bad->stage == STAGE_COMPILE &&
         text_matches("\\b(nvcc fatal\\s*|nvrtc: error): .*\\b(option|architecture)\\b",
                      bad->reason);
}

// For a probe that must not compile, the step to find is the one that rejects it on the good side.
static gboolean wrongly_compiles(const ExperimentSet *set) {
  return set->context.question->probe->must_not_compile && set->bad->kind == KIND_WRONG_RESULT;
}

// With several threads, the last step that nvcc prints need not be the one that failed.
static void use_one_thread(GPtrArray *flags) {
  flags_remove(flags, "-t --threads");
  for (guint i = flags->len; i-- > 0;)
    if (text_matches("^-t\\d+$", flags->pdata[i]))
      g_ptr_array_remove_index(flags, i);
}

Experiment *failing_step_begin(ExperimentSet *set) {
  const Question *question = set->context.question;
  if (!experiment_set_fails_to_compile(set) || set->bad->kind == KIND_LIMIT ||
      question->probe->language != LANGUAGE_CUDA)
    return NULL;
  if (rejects_options(set->bad))
    return set->bad;
  const Side *side = wrongly_compiles(set) ? &question->good : &question->bad;
  if (!side->variant)
    return NULL;
  if (build_spec_uses_nvrtc(question->probe))
    return experiment_set_add_product(set, side, "stage", TRUE);
  Experiment *verbose = experiment_set_add(set, side, "stage", "with -v");
  use_one_thread(verbose->variant.flags);
  list_add(verbose->variant.flags, "-v");
  verbose->trials = 1;
  return verbose;
}

static int last_step(const Experiment *verbose) {
  if (!verbose->task->built)
    return -1;
  const char *output = verbose->task->built->probe->output;
  g_autoptr(GPtrArray) commands = text_capture_all("^#\\$ (?!rm |\\w+=|-- )(.*)", output);
  // A compile that fails by a warning gets to its end, and its last step is not to blame.
  if (!commands->len || (verbose->kind == KIND_COMPILE_ERROR && !strstr(output, "# --error 0x")))
    return -1;
  for (int i = STAGE_PTXAS; i < (int)G_N_ELEMENTS(stages); i++)
    if (text_matches(stages[i].pattern, commands->pdata[commands->len - 1]))
      return i;
  return -1;
}

CompileStage failing_step_conclude(ExperimentSet *set, Experiment *experiment) {
  if (!experiment)
    return COMPILE_STAGE_UNKNOWN;
  const gboolean of_good_side = wrongly_compiles(set);
  const gboolean stopped = experiment->result == (of_good_side ? RESULT_PASSES : RESULT_FAILS);
  const gboolean got_through = experiment->result == (of_good_side ? RESULT_FAILS : RESULT_PASSES);
  const gboolean nvrtc = build_spec_uses_nvrtc(experiment->probe);
  int stage = -1;
  if (experiment == set->bad)
    stage = STAGE_OPTIONS;
  else if (stopped)
    stage = nvrtc ? STAGE_NVRTC : last_step(experiment);
  else if (got_through && nvrtc)
    stage = STAGE_PTXAS;
  if (stage < 0)
    return COMPILE_STAGE_UNKNOWN;
  experiment_set_claim(set, CITING(experiment), "%s in %s.",
                       of_good_side ? "The good side rejects the code" : "The compile fails",
                       stages[stage].words);
  return stages[stage].stage;
}

const char *failing_step_words(CompileStage stage) {
  for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
    if (stage == stages[i].stage)
      return stages[i].words;
  return NULL;
}

gboolean failing_step_is_after_ptxas(CompileStage stage) {
  return stage && !failing_step_is_early(stage) && stage != COMPILE_STAGE_PTXAS;
}

gboolean failing_step_is_early(CompileStage stage) {
  for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
    if (stage == stages[i].stage)
      return stages[i].early;
  return FALSE;
}
