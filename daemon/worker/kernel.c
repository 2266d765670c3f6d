#include "worker/kernel.h"

#include "model/child_outcome.h"
#include "model/cuda_errors.h"
#include "worker/symptom.h"

static void judge_fault(Trial *trial, const Job *job, const KernelReply *reply) {
  g_autofree char *text = cuda_error_describe(reply->code);
  if (reply->fault == FAULT_UNREADABLE)
    trial_set_aside(trial, OUTCOME_ERROR, "the compiled kernel could not be read");
  else if (reply->fault == FAULT_NO_KERNEL)
    trial_set_aside(trial, OUTCOME_SKIP, "the compiled code %s",
                    job->replay ? "lacks the recorded kernel or one of its variables"
                                : "has no kernel named probe");
  else if (!symptom_set_aside(trial, reply->code, text))
    trial_fail(trial, KIND_CUDA_ERROR, text);
}

static void judge_result(Trial *trial, const Job *job, const KernelReply *reply) {
  if (reply->out[0]) {
    const unsigned got = reply->out[1], wanted = reply->out[2];
    g_autofree char *reason =
        g_strdup_printf("wrong result: got %u (0x%x), wanted %u (0x%x)", got, got, wanted, wanted);
    trial_fail(trial, KIND_WRONG_RESULT, reason);
  }
  if (reply->ms >= 0)
    json_object_set_new(trial->metrics, "kernel-ms", json_real(reply->ms));
  if (job->kernel_ms >= 0 && reply->ms < 0)
    trial_set_aside(trial, OUTCOME_SKIP, "the driver cannot time kernels");
  else if (job->kernel_ms >= 0)
    trial_check_limit(trial, "kernel-ms", reply->ms, job->kernel_ms);
}

// Runs the job's main file. Sets *output to what it printed.
static Trial *launch(GpuRunner *runner, const Job *job, gboolean retry, char **output) {
  KernelPool *pool = runner->kernels;
  Trial *trial = trial_new(STAGE_RUN);
  g_autofree char *problem = kernel_pool_open(pool);
  if (problem) {
    trial_set_aside(trial, OUTCOME_ERROR, "%s", problem);
    *output = g_strdup("");
    return trial;
  }
  if (retry || job->kernel_ms >= 0)
    kernel_pool_end_others(pool);
  trial->alone = !pool->used;
  pool->used = TRUE;
  g_autofree char *file = gpu_runner_file(runner, job, job->main);
  g_autofree char *replay = job->replay ? gpu_runner_file(runner, job, job->replay) : NULL;
  kernel_call_send(pool->process, kernel_request_for(job, file, replay));
  KernelReply reply;
  if (!kernel_call_receive(pool->process, job->seconds, &reply)) {
    g_autoptr(ChildResult) result = kernel_pool_close(pool);
    if (!child_outcome_judge(trial, result, retry, FALSE))
      trial_set_aside(trial, OUTCOME_ERROR, "the kernel's process ended without an answer");
    *output = g_steal_pointer(&result->output);
    return trial;
  }
  *output = child_take_output(pool->process);
  if (reply.code) {
    judge_fault(trial, job, &reply);
    kernel_pool_replace(pool);
  } else {
    judge_result(trial, job, &reply);
  }
  return trial;
}

static void check_control(GpuRunner *runner, const Job *job, Trial *trial) {
  Job empty = *job;
  empty.main = job->control;
  empty.kernel_ms = -1;
  empty.replay = NULL;
  g_autofree char *output = NULL;
  g_autoptr(Trial) control = launch(runner, &empty, FALSE, &output);
  symptom_apply_control(trial, job, control);
  runner->kernels->used = FALSE; // an empty kernel leaves the new process as good as fresh
}

Trial *kernel_try(GpuRunner *runner, const Job *job, gboolean fresh_process, gboolean retry) {
  if (fresh_process && runner->kernels->used)
    kernel_pool_replace(runner->kernels);
  if (fresh_process && runner->kernels->expected)
    runner->kernels->expected--;
  g_autofree char *output = NULL;
  Trial *trial = launch(runner, job, retry, &output);
  // A kernel that ran to its end has shown that the environment works.
  if (trial->outcome == OUTCOME_FAIL && !runner->kernels->process)
    check_control(runner, job, trial);
  symptom_judge_output(trial, job, output, retry);
  trial_set_log(trial, output);
  const guint *grid = job->shape.grid, *block = job->shape.block;
  g_free(trial->command);
  trial->command =
      g_strdup_printf("launch probe grid=[%u,%u,%u] block=[%u,%u,%u] shared=%u", grid[0], grid[1],
                      grid[2], block[0], block[1], block[2], job->shape.shared);
  if (job->replay)
    trial_set_text(&trial->command, "launch the kernel as it was recorded");
  return trial;
}
