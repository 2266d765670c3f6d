#include "base/stop.h"
#include "execute/backend.h"

Executor *executor_start(const GpuPool *pool, const char *scratch, const char *compat) {
  Executor *executor =
      STRUCT_NEW(Executor, .backend = pool->home ? &backend_slurm : &backend_local, .pool = pool,
                 .scratch = scratch, .compat = g_strdup(compat), .excluded_nodes = list_new());
  if (executor->backend->start)
    executor->backend->start(executor);
  return executor;
}

const Machine *executor_machine(Executor *executor) {
  if (!executor->machine)
    executor->machine = executor->backend->discover(executor);
  return executor->machine;
}

const char *executor_failure(Executor *executor) {
  executor_machine(executor);
  return executor->failure;
}

void delivery_take(const Delivery *delivery, size_t job, Trial *trial) {
  Job *asked = job < delivery->batch->jobs->len ? delivery->batch->jobs->pdata[job] : NULL;
  if (asked && asked->trials) {
    asked->trials--;
    delivery->sink(job, trial, delivery->data);
  }
}

gboolean delivery_is_done(const Delivery *delivery) {
  FOR_EACH (Job, job, delivery->batch->jobs)
    if (job->trials)
      return FALSE;
  return TRUE;
}

void executor_run(Executor *executor, Batch *batch, TrialSink sink, gpointer data) {
  const Backend *backend = executor->backend;
  g_autofree char *problem = g_strdup(executor_failure(executor));
  Delivery delivery = {batch, sink, data, 0};
  for (; !executor->failure && delivery.attempt < backend->attempts &&
         !delivery_is_done(&delivery) && !stop_requested();
       delivery.attempt++) {
    g_free(problem);
    problem = backend->attempt(executor, &delivery);
  }
  for (guint i = 0; i < batch->jobs->len; i++) {
    if (((Job *)batch->jobs->pdata[i])->trials && !stop_requested()) {
      g_autoptr(Trial) trial = trial_new(STAGE_RUN);
      trial_set_aside(trial, OUTCOME_ERROR, "%s", problem ? problem : "the worker gave no answer");
      sink(i, trial, data);
    }
  }
}

void executor_rest(Executor *executor) {
  if (executor->worker)
    executor_machine(executor);
  if (executor->worker)
    child_result_free(child_finish(g_steal_pointer(&executor->worker)));
}

void executor_free(Executor *executor) {
  if (!executor)
    return;
  if (executor->worker)
    child_result_free(child_finish(executor->worker));
  machine_free(executor->machine);
  g_ptr_array_unref(executor->excluded_nodes);
  FREE_ALL(executor->failure, executor->compat, executor);
}

Machine *executor_look(void) {
  const GpuPool here = {0};
  g_autoptr(Executor) executor = executor_start(&here, g_get_tmp_dir(), NULL);
  return machine_copy(executor_machine(executor));
}
