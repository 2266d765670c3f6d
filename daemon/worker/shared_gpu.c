// A GPU serves its processes in turns of a millisecond or two. An empty kernel takes some tens of
// microseconds on an idle GPU, and on a busy one must wait for the end of another's turn. Timing it
// needs no sight of other processes, so it works in a container and on a MIG instance.
#include "worker/shared_gpu.h"

enum { BUSY_PERCENT = 25, ANSWER_SECONDS = 60 };

// The percentage of empty kernels that had to wait. 0 if none could be launched.
static int percent_delayed(KernelPool *pool) {
  kernel_pool_end_others(pool);
  g_autofree char *problem = kernel_pool_open(pool);
  if (problem)
    return 0;
  kernel_call_send(pool->process, (KernelRequest){.call = CALL_TIME_EMPTY});
  KernelReply reply;
  const gboolean answered = kernel_call_receive(pool->process, ANSWER_SECONDS, &reply);
  g_autoptr(ChildResult) result = kernel_pool_close(pool);
  if (answered)
    return reply.percent_delayed;
  return result->end == CHILD_TIMED_OUT ? 100 : 0;
}

void shared_gpu_check(GpuRunner *runner, const Job *job, Trial *trial, gboolean retry) {
  const gboolean timed_out = trial->kind == KIND_TIMEOUT;
  const gboolean too_slow = trial->kind == KIND_LIMIT && job->kernel_ms >= 0;
  if (!job->gpu || !(timed_out || too_slow))
    return;
  // The other work may have ended just before we could look, so one timeout is never believed.
  if (timed_out && !retry) {
    trial_set_aside(trial, OUTCOME_ERROR, "%s", trial->reason);
    return;
  }
  const int delayed = percent_delayed(runner->kernels);
  if (delayed >= BUSY_PERCENT)
    trial_set_aside(trial, OUTCOME_ERROR,
                    "%s, but other work is using the GPU (%d%% of empty kernels had to wait); try "
                    "again when it is idle",
                    trial->reason, delayed);
}
