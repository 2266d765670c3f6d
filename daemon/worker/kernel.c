#include "worker/kernel.h"

#include "base/text.h"
#include "model/child_outcome.h"
#include "model/cuda_errors.h"
#include "worker/driver.h"
#include "worker/kernel_pool.h"
#include "worker/symptom.h"

#include <string.h>

static void judge_code(Trial *trial, const char *step, int code) {
  g_autofree char *text = cuda_error_describe(code);
  if (!strcmp(step, "read"))
    trial_set_aside(trial, OUTCOME_ERROR, "the compiled kernel could not be read");
  else if (!strcmp(step, "find") && code == CUDA_NOT_FOUND)
    trial_set_aside(trial, OUTCOME_SKIP, "the compiled code has no kernel named probe");
  else if (!symptom_set_aside(trial, code, text))
    trial_fail(trial, KIND_CUDA_ERROR, text);
}

static void judge_result(Trial *trial, const json_t *job, const json_t *reply) {
  const json_t *out = json_object_get(reply, "out");
  if (json_integer_value(json_array_get(out, 0))) {
    const unsigned got = (unsigned)json_integer_value(json_array_get(out, 1));
    const unsigned wanted = (unsigned)json_integer_value(json_array_get(out, 2));
    g_autofree char *reason =
        g_strdup_printf("wrong result: got %u (0x%x), wanted %u (0x%x)", got, got, wanted, wanted);
    trial_fail(trial, KIND_WRONG_RESULT, reason);
  }
  const double ms = out ? json_get_number(reply, "ms") : -1;
  if (ms >= 0)
    json_object_set_new(trial->metrics, "kernel-ms", json_real(ms));
  if (json_object_get(job, "kernel_ms") && ms < 0)
    trial_set_aside(trial, OUTCOME_SKIP, "the driver cannot time kernels");
  else if (json_object_get(job, "kernel_ms"))
    trial_check_limit(trial, "kernel-ms", ms, json_get_number(job, "kernel_ms"));
}

// Runs the file that the job's member `which` names. Sets *output to what it printed.
static Trial *launch(GpuRunner *runner, const json_t *job, const char *which, gboolean retry,
                     char **output) {
  Trial *trial = trial_new(STAGE_RUN);
  g_autofree char *problem = kernel_pool_open(runner);
  if (problem) {
    trial_set_aside(trial, OUTCOME_ERROR, "%s", problem);
    *output = g_strdup("");
    return trial;
  }
  if (retry || json_object_get(job, "kernel_ms"))
    kernel_pool_end_others(runner);
  trial->alone = !runner->process_used;
  runner->process_used = TRUE;
  g_autofree char *file = gpu_runner_file(runner, job, json_get_text(job, which));
  g_autoptr(json_t) request = json_pack("{so sO}", "file", json_text(file), "job", job);
  child_send(runner->process, request);
  g_autoptr(json_t) reply = child_receive(runner->process, json_get_number(job, "seconds"));
  if (!reply) {
    g_autoptr(ChildResult) result = kernel_pool_close(runner);
    if (!child_outcome_judge(trial, result, retry, FALSE))
      trial_set_aside(trial, OUTCOME_ERROR, "the kernel's host ended without an answer");
    *output = g_steal_pointer(&result->output);
    return trial;
  }
  *output = child_take_output(runner->process);
  const int code = (int)json_get_integer(reply, "code");
  if (code) {
    judge_code(trial, json_get_text(reply, "step"), code);
    kernel_pool_replace(runner);
  } else {
    judge_result(trial, job, reply);
  }
  return trial;
}

static void check_control(GpuRunner *runner, const json_t *job, Trial *trial) {
  g_autoptr(json_t) untimed = json_deep_copy(job);
  json_object_del(untimed, "kernel_ms");
  g_autofree char *output = NULL;
  g_autoptr(Trial) control = launch(runner, untimed, "control", FALSE, &output);
  symptom_apply_control(trial, job, control);
  runner->process_used = FALSE; // an empty kernel leaves the new host as good as fresh
}

Trial *kernel_try(GpuRunner *runner, const json_t *job, gboolean alone, gboolean retry) {
  if (alone && runner->process_used)
    kernel_pool_replace(runner);
  g_autofree char *output = NULL;
  Trial *trial = launch(runner, job, "main", retry, &output);
  // A kernel that ran to its end has shown that the environment works.
  if (trial->outcome == OUTCOME_FAIL && !runner->process)
    check_control(runner, job, trial);
  symptom_judge_output(trial, job, output, retry);
  trial_set_log(trial, output);
  g_autofree char *grid = json_line(json_object_get(job, "grid"));
  g_autofree char *block = json_line(json_object_get(job, "block"));
  g_autofree char *command = g_strdup_printf("launch probe grid=%s block=%s shared=%d", grid, block,
                                             (int)json_get_integer(job, "shared"));
  trial_set_text(&trial->command, command);
  return trial;
}
