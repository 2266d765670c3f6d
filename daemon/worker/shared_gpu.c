// A GPU serves its processes in turns of a millisecond or two. An empty kernel takes some tens of
// microseconds on an idle GPU, and on a busy one must wait for the end of another's turn. Timing it
// needs no sight of other processes, so it works in a container and on a MIG instance.
#include "worker/shared_gpu.h"

#include "worker/kernel_pool.h"

enum { DELAYED_US = 250, BUSY_PERCENT = 25, ANSWER_SECONDS = 60 };

// The percentage of empty kernels that had to wait. 0 if none could be launched.
static size_t percent_delayed(GpuRunner *runner) {
  kernel_pool_end_others(runner);
  g_autofree char *problem = kernel_pool_open(runner);
  if (problem)
    return 0;
  g_autoptr(json_t) request = json_pack("{sb}", "time_empty_kernels", TRUE);
  child_send(runner->process, request);
  g_autoptr(json_t) reply = child_receive(runner->process, ANSWER_SECONDS);
  g_autoptr(ChildResult) result = kernel_pool_close(runner);
  if (!reply)
    return result->end == CHILD_TIMED_OUT ? 100 : 0;
  size_t delayed = 0;
  FOR_JSON(time, reply, "us")
  delayed += json_integer_value(time) > DELAYED_US;
  return 100 * delayed / MAX(json_get_length(reply, "us"), 1);
}

void shared_gpu_check(GpuRunner *runner, const json_t *job, Trial *trial, gboolean retry) {
  const gboolean timed_out = trial->kind == KIND_TIMEOUT;
  const gboolean too_slow = trial->kind == KIND_LIMIT && json_object_get(job, "kernel_ms");
  if (!json_get_flag(job, "gpu") || !(timed_out || too_slow))
    return;
  // The other work may have ended just before we could look, so one timeout is never believed.
  if (timed_out && !retry) {
    trial_set_aside(trial, OUTCOME_ERROR, "%s", trial->reason);
    return;
  }
  const size_t delayed = percent_delayed(runner);
  if (delayed >= BUSY_PERCENT)
    trial_set_aside(trial, OUTCOME_ERROR,
                    "%s, but other work is using the GPU (%zu%% of empty kernels had to wait); try "
                    "again when it is idle",
                    trial->reason, delayed);
}
