// Batches on this machine.
#include "execute/backend.h"
#include "model/job_env.h"

#define QUIET_SECONDS 0.05

static void start(Executor *executor) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_worker());
  list_add(argv, "batch");
  list_add(argv, executor->scratch);
  g_autoptr(GPtrArray) env = list_new();
  child_pass_env(env, "HOME PATH LD_LIBRARY_PATH CUDA_DEVICE_ORDER " CHILD_MPS_VARIABLES);
  job_env_pass_shell(env);
  if (executor->pool->devices)
    list_addf(env, "CUDA_VISIBLE_DEVICES=%s", executor->pool->devices);
  else
    child_pass_env(env, "CUDA_VISIBLE_DEVICES");
  if (executor->compat)
    list_addf(env, MACHINE_COMPAT_VARIABLE "=%s", executor->compat);
  executor->worker = child_start(&(ChildSpec){.argv = argv, .env = env});
}

static char *lose_worker(Executor *executor) {
  g_autoptr(ChildResult) result = child_finish(g_steal_pointer(&executor->worker));
  g_autofree char *how = child_describe(result);
  g_autofree char *said = text_last_line(result->output);
  return g_strdup_printf("the worker was lost (%s) %s", how, said);
}

static Machine *hear_machine(Executor *executor) {
  g_autoptr(json_t) greeting = child_receive(executor->worker, 0);
  if (greeting)
    return machine_from_json(greeting);
  g_autofree char *problem = lose_worker(executor);
  return machine_without_gpu(GPU_FAULTY, problem);
}

// A worker that is lost before it speaks says nothing about the machine.
static Machine *discover(Executor *executor) {
  Machine *machine = hear_machine(executor);
  if (executor->worker)
    return machine;
  machine_free(machine);
  start(executor);
  machine = hear_machine(executor);
  executor->failure = executor->worker ? NULL : g_strdup(machine->problem);
  return machine;
}

// A new worker serves only if it finds the machine that the trials will be stored under.
static gboolean restart(Executor *executor) {
  start(executor);
  g_autoptr(Machine) now = hear_machine(executor);
  if (executor->worker && !machine_alike(now, executor->machine))
    g_free(lose_worker(executor));
  return executor->worker != NULL;
}

static char *attempt(Executor *executor, const Delivery *delivery) {
  if (!executor->worker && !restart(executor))
    return g_strdup("the worker was lost, and a new one did not find the same GPU");
  g_autoptr(json_t) manifest = batch_to_json(delivery->batch);
  child_send(executor->worker, manifest);
  for (;;) {
    if (!child_has_spoken(executor->worker, QUIET_SECONDS))
      delivery->sink(0, NULL, delivery->data);
    g_autoptr(json_t) line = child_receive(executor->worker, 0);
    if (!line)
      return lose_worker(executor);
    size_t job = 0;
    g_autoptr(Trial) trial = job_result_from_json(line, &job);
    if (!trial)
      return NULL;
    delivery_take(delivery, job, trial);
  }
}

const Backend backend_local = {
    .attempts = 2, .start = start, .discover = discover, .attempt = attempt};
