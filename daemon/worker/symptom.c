#include "worker/symptom.h"

#include "model/cuda_errors.h"
#include "worker/failure_words.h"

#define DRIVER_FIX "it needs a GPU whose driver suits this version"

gboolean symptom_set_aside(Trial *trial, int code, const char *reason) {
  const ErrorCause cause = cuda_error_cause(code);
  if (cause == CAUSE_ENVIRONMENT)
    trial_set_aside(trial, OUTCOME_SKIP, "%s; " DRIVER_FIX, reason);
  else if (cause != CAUSE_CODE)
    trial_set_aside(trial, OUTCOME_ERROR, "%s", reason);
  return cause != CAUSE_CODE;
}

static void judge_pass(Trial *trial, const FailureWords *words, const char *symptom_line) {
  if (symptom_line) {
    const gboolean is_cuda = cuda_error_find(symptom_line) != 0;
    trial_fail(trial, is_cuda ? KIND_CUDA_ERROR : KIND_WRONG_RESULT, symptom_line);
  } else if (words->cuda_error) {
    trial_fail(trial, KIND_CUDA_ERROR, words->cuda_error);
  } else if (words->failure) {
    trial_fail(trial, KIND_WRONG_RESULT, words->failure);
  }
}

void symptom_judge_output(Trial *trial, const Job *job, const char *output, gboolean retry) {
  if (!outcome_is_evidence(trial->outcome))
    return;
  g_autoptr(GRegex) symptom = symptom_compile(job->symptom, NULL);
  g_autofree char *symptom_line = symptom && *output ? text_matching_line(symptom, output) : NULL;
  const gboolean failed = trial->outcome == OUTCOME_FAIL;
  g_autoptr(FailureWords) words = failure_words_find(output, failed, job->gpu);
  if (!failed)
    judge_pass(trial, words, symptom_line);
  else if (trial->kind == KIND_EXIT && words->cuda_error)
    trial_fail(trial, KIND_CUDA_ERROR, words->cuda_error);
  trial_match_symptom(trial, symptom, output);
  if (!job->sanitizer)
    trial_note_suspect_lines(trial, words->doubtful);

  // Running out of memory can be the very bug, if the probe says so and it happens twice.
  const gboolean is_the_bug = words->code == CUDA_OUT_OF_MEMORY && retry && symptom &&
                              g_regex_match(symptom, words->cuda_error, 0, NULL);
  if (words->cuda_error && !is_the_bug)
    symptom_set_aside(trial, words->code, words->cuda_error);
  slowdown_note_metric(trial, &job->slowdown, output);
}

void symptom_apply_control(Trial *trial, const Job *job, const Trial *control) {
  if (control->outcome == OUTCOME_PASS)
    return;
  const gboolean is_script = job->type == JOB_SCRIPT;
  const gboolean is_program = job->type == JOB_PROGRAM;
  const char *what = is_program ? "a trivial program" : "an empty kernel";
  g_autofree char *reason = g_strdup_printf("%s does not pass here: %s",
                                            is_script ? "the control" : what, control->reason);
  const gboolean gpu_was_slow = control->kind == KIND_TIMEOUT && job->gpu;
  // A driver that is too old for a toolkit's code refuses it with any of several errors.
  const gboolean driver_refused = !is_script && (!is_program || control->kind == KIND_CUDA_ERROR);
  if (control->outcome == OUTCOME_ERROR || gpu_was_slow)
    trial_set_aside(trial, OUTCOME_ERROR, "%s", reason);
  else if (control->outcome == OUTCOME_SKIP && control->kind != KIND_MISSING)
    trial_set_aside(trial, OUTCOME_SKIP, "%s", reason);
  else if (driver_refused)
    trial_set_aside(trial, OUTCOME_SKIP, "%s; check %sthat the driver suits this version", reason,
                    is_program ? "" : "probe.launch, and ");
  else
    trial_skip_missing(trial, "%s", reason);
}
