#include "execute/local.h"

#include "base/child.h"
#include "base/list.h"
#include "base/stop.h"
#include "base/text.h"

#include <string.h>

#define QUIET_SECONDS 0.05

struct Executor {
  const char *scratch;
  char *set;
  Child *worker;
  Machine *machine;
};

static Child *start_worker(const Executor *executor) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_worker());
  list_add(argv, "batch");
  list_add(argv, executor->scratch);
  g_autoptr(GPtrArray) env = list_new();
  child_pass_env(env, "HOME PATH LD_LIBRARY_PATH CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER");
  if (executor->set)
    list_addf(env, MACHINE_SET_VARIABLE "=%s", executor->set);
  return child_start(&(ChildSpec){.argv = argv, .env = env});
}

Executor *executor_start_under(const char *scratch, const char *set) {
  Executor *executor = g_new0(Executor, 1);
  *executor = (Executor){.scratch = scratch, .set = g_strdup(set)};
  executor->worker = start_worker(executor);
  return executor;
}

Executor *executor_start(const char *scratch) { return executor_start_under(scratch, NULL); }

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

const Machine *executor_machine(Executor *executor) {
  if (!executor->machine)
    executor->machine = hear_machine(executor);
  return executor->machine;
}

// A new worker serves only if it finds the machine that the trials will be stored under.
static gboolean revive(Executor *executor) {
  executor->worker = start_worker(executor);
  g_autoptr(Machine) now = hear_machine(executor);
  if (executor->worker && (strcmp(now->gpu, executor->machine->gpu) != 0 ||
                           strcmp(now->driver_build, executor->machine->driver_build) != 0))
    g_free(lose_worker(executor));
  return executor->worker != NULL;
}

// Counts down each job's "trials" as they come. Gives why the worker was lost, or NULL.
static char *converse(Executor *executor, json_t *manifest, TrialSink sink, gpointer data) {
  child_send(executor->worker, manifest);
  for (;;) {
    if (!child_has_spoken(executor->worker, QUIET_SECONDS))
      sink(0, NULL, data);
    g_autoptr(json_t) line = child_receive(executor->worker, 0);
    if (!line)
      return lose_worker(executor);
    const size_t index = (size_t)json_get_integer(line, "job");
    json_t *job = json_array_get(json_object_get(manifest, "jobs"), index);
    g_autoptr(Trial) trial = trial_from_json(json_object_get(line, "trial"));
    if (!trial || !job)
      return NULL;
    json_object_set_new(job, "trials", json_integer(json_get_integer(job, "trials") - 1));
    sink(index, trial, data);
  }
}

void executor_run(Executor *executor, const json_t *manifest, TrialSink sink, gpointer data) {
  executor_machine(executor);
  g_autoptr(json_t) left = json_deep_copy(manifest);
  g_autofree char *problem = g_strdup("the worker could not be started");
  for (int attempt = 0; attempt < 2 && problem && !stop_requested(); attempt++) {
    if (executor->worker || revive(executor)) {
      g_free(problem);
      problem = converse(executor, left, sink, data);
    }
  }
  const json_t *jobs = json_object_get(left, "jobs");
  for (size_t i = 0; i < json_array_size(jobs) && !stop_requested(); i++) {
    if (json_get_integer(json_array_get(jobs, i), "trials") > 0) {
      g_autoptr(Trial) trial = trial_new(STAGE_RUN);
      trial_set_aside(trial, OUTCOME_ERROR, "%s", problem ? problem : "the worker gave no answer");
      sink(i, trial, data);
    }
  }
}

void executor_rest(Executor *executor) {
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
  g_free(executor->set);
  g_free(executor);
}

Machine *executor_look(void) {
  g_autoptr(Executor) executor = executor_start(g_get_tmp_dir());
  return hear_machine(executor);
}
