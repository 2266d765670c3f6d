#include "worker/symptom.h"

#include "base/text.h"
#include "model/cuda_errors.h"

enum { CUDA_OUT_OF_MEMORY = 2 };

gboolean symptom_excuse(Trial *trial, int code, const char *reason) {
  const Blame blame = cuda_error_blame(code);
  if (blame != BLAME_CODE)
    trial_set_aside(trial, blame == BLAME_ENVIRONMENT ? OUTCOME_SKIP : OUTCOME_ERROR, "%s", reason);
  return blame != BLAME_CODE;
}

static void judge(Trial *trial, const json_t *job, const char *output, gboolean retry) {
  g_autoptr(GRegex) symptom = symptom_compile(json_get_text(job, "symptom"), NULL);
  g_autofree char *cuda_line = *output ? text_matching_line(cuda_error_regex(), output) : NULL;
  g_autofree char *symptom_line = symptom && *output ? text_matching_line(symptom, output) : NULL;
  const char *shown = symptom ? symptom_line : cuda_line;
  if (trial->outcome == OUTCOME_PASS && shown)
    trial_fail(trial, cuda_error_find(shown) ? KIND_CUDA_ERROR : KIND_WRONG_RESULT, shown);
  else if (trial->kind == KIND_EXIT && cuda_line)
    trial_fail(trial, KIND_CUDA_ERROR, cuda_line);
  trial_match_symptom(trial, symptom, output);

  // A pass on a GPU that never worked is no pass either.
  if (!cuda_line || (trial->outcome == OUTCOME_PASS && !json_get_flag(job, "gpu")))
    return;
  const int code = cuda_error_find(cuda_line);
  // Running out of memory can be the very bug, if the probe says so and it happens twice.
  const gboolean hunted =
      code == CUDA_OUT_OF_MEMORY && retry && symptom && g_regex_match(symptom, cuda_line, 0, NULL);
  if (!hunted)
    symptom_excuse(trial, code, cuda_line);
}

void symptom_judge_output(Trial *trial, const json_t *job, const char *output, gboolean retry) {
  if (outcome_is_evidence(trial->outcome))
    judge(trial, job, output, retry);
  trial_set_log(trial, output);
}

void symptom_apply_control(Trial *trial, const Trial *control, const char *what) {
  if (control->outcome != OUTCOME_PASS)
    trial_set_aside(trial, control->outcome == OUTCOME_ERROR ? OUTCOME_ERROR : OUTCOME_SKIP,
                    "%s does not pass here: %s", what, control->reason);
}
