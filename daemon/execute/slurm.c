// Batches on a Slurm cluster. A scout tells what the site's nodes are, and a node that turns out
// to be otherwise runs nothing: versions can only be compared on like machines.
#include "base/digest.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/stop.h"
#include "execute/slurm_array.h"

#include <signal.h>
#include <string.h>

enum {
  ATTEMPTS = 4,
  TASK_WEIGHT = 400, // trials of kernels that share a process
  PROCESS_WEIGHT = 50,
  MOST_TASKS = 500, // Slurm's usual limit on an array is 1,001
};

typedef struct {
  Executor *executor;
  const Delivery *delivery;
  json_t *places; // a job's key -> its index
} Watch;

// The daemon is restarted by SIGTERM, and its next run takes over what is in flight.
static void land(const SlurmArray *array, const Home *home) {
  if (!home->is_subcommand || !stop_requested() || stop_requested() == SIGINT)
    slurm_array_end(array);
}

static json_t *task_new(const Executor *executor) {
  return json_pack("{s[] so so*}", "jobs", "set", json_text(executor->compat), "machine",
                   executor->machine ? machine_to_json(executor->machine) : NULL);
}

static void hear_scout(G_GNUC_UNUSED const json_t *manifest, const json_t *answer, gpointer data) {
  *(json_t **)data = json_deep_copy(answer);
}

static void shun(Executor *executor, const json_t *answer, const char *why) {
  const char *node = json_get_text(answer, "node");
  if (!list_has(executor->excluded_nodes, node))
    progress_say("cubisect: node %s of %s is left out: %s", node, executor->pool->name, why);
  list_add_once(executor->excluded_nodes, node);
}

static Machine *look(Executor *executor) {
  g_autoptr(Machine) found = NULL;
  g_autofree char *problem = g_strdup("stopped");
  for (int i = 0; i < ATTEMPTS && !stop_requested(); i++) {
    g_autoptr(json_t) tasks = json_pack("[o]", task_new(executor));
    g_autoptr(GError) error = NULL;
    g_autoptr(SlurmArray) array = slurm_array_submit(executor, tasks, &error);
    g_autoptr(json_t) answer = NULL;
    g_free(problem);
    problem = array ? slurm_array_await(array, executor->pool, hear_scout, &answer)
                    : g_strdup(error->message);
    if (!array)
      break;
    slurm_array_end(array);
    if (!answer)
      continue;
    machine_free(found);
    found = machine_from_json(json_object_get(answer, "machine"));
    if (found->state == GPU_READY || found->state == GPU_ABSENT || executor->compat)
      return g_steal_pointer(&found);
    shun(executor, answer, found->problem);
  }
  g_ptr_array_set_size(executor->excluded_nodes, 0);
  executor->failure = found ? NULL : g_strdup(problem ? problem : "stopped");
  return found ? g_steal_pointer(&found) : machine_without_gpu(GPU_FAULTY, executor->failure);
}

// What makes a job in flight the same as one that is wanted now. The caller frees it.
static char *key_of(const Executor *executor, const json_t *job) {
  g_autoptr(json_t) copy = json_deep_copy(job);
  json_object_del(copy, "trials");
  g_autoptr(json_t) all =
      json_pack("[soO]", executor->pool->name, json_text(executor->compat), copy);
  g_autofree char *text = json_line(all);
  return digest_bytes(text, strlen(text));
}

static void hear_task(const json_t *manifest, const json_t *answer, gpointer data) {
  const Watch *watch = data;
  const Delivery *delivery = watch->delivery;
  g_autoptr(Machine) machine = machine_from_json(json_object_get(answer, "machine"));
  if (!machine_alike(machine, watch->executor->machine)) {
    g_autofree char *unlike = g_strdup_printf(
        "it has %s with driver %s, unlike the first; tell them apart in slurm-constraints",
        machine->gpu, machine->driver_build);
    shun(watch->executor, answer, machine->state == GPU_READY ? unlike : machine->problem);
    return;
  }
  FOR_JSON(line, answer, "lines") {
    const json_t *job =
        json_array_get(json_object_get(manifest, "jobs"), (size_t)json_get_integer(line, "job"));
    const json_t *place = json_object_get(watch->places, json_get_text(job, "key"));
    if (place)
      delivery_take(delivery, (size_t)json_integer_value(place), line);
  }
  delivery->sink(0, NULL, delivery->data); // stores them
}

// Takes the flight's jobs out of `wanted`, and says whether there were any.
static gboolean covers(const SlurmArray *array, const Machine *machine, json_t *wanted) {
  g_autoptr(GList) manifests = g_hash_table_get_values(array->tasks);
  gboolean any = FALSE;
  for (const GList *each = manifests; each; each = each->next) {
    g_autoptr(Machine) meant = machine_from_json(json_object_get(each->data, "machine"));
    FOR_JSON(job, each->data, "jobs") {
      any |=
          machine_alike(meant, machine) && json_object_del(wanted, json_get_text(job, "key")) == 0;
    }
  }
  return any;
}

static gint64 weight_of(const json_t *job) {
  const gboolean shares = json_object_get(job, "main") && !json_get_flag(job, "alone");
  return json_get_integer(job, "trials") * (shares ? 1 : PROCESS_WEIGHT);
}

// Each attempt has smaller tasks, in case the last ran out of time.
static json_t *split(const Watch *watch, json_t *wanted) {
  const json_t *jobs = json_object_get(watch->delivery->manifest, "jobs");
  const char *key = NULL;
  json_t *place = NULL;
  gint64 total = 0;
  json_object_foreach (wanted, key, place) {
    total += weight_of(json_array_get(jobs, (size_t)json_integer_value(place)));
  }
  const gint64 full = MAX(TASK_WEIGHT >> watch->delivery->attempt, total / MOST_TASKS + 1);
  json_t *tasks = json_array(), *task = NULL;
  gint64 load = 0;
  json_object_foreach (wanted, key, place) {
    if (!task || load >= full) {
      json_array_append_new(tasks, task = task_new(watch->executor));
      load = 0;
    }
    json_t *job = json_deep_copy(json_array_get(jobs, (size_t)json_integer_value(place)));
    json_object_set_new(job, "key", json_string(key));
    json_array_append_new(json_object_get(task, "jobs"), job);
    load += weight_of(job);
  }
  return tasks;
}

// Empties `arrays`. `*problem` becomes what happened to a task that did not answer, if any.
static void await_all(GPtrArray *arrays, Watch *watch, char **problem) {
  const GpuPool *pool = watch->executor->pool;
  FOR_EACH (SlurmArray, array, arrays) {
    g_autofree char *loss = slurm_array_await(array, pool, hear_task, watch);
    land(array, pool->home);
    if (loss)
      trial_set_text(problem, loss);
  }
  g_ptr_array_set_size(arrays, 0);
}

static char *fly(Executor *executor, const Delivery *delivery) {
  g_autoptr(json_t) places = json_object();
  FOR_JSON(job, delivery->manifest, "jobs") {
    g_autofree char *key = key_of(executor, job);
    if (json_get_integer(job, "trials") > 0)
      json_object_set_new(places, key, json_integer((json_int_t)job_index));
  }
  Watch watch = {executor, delivery, places};
  g_autoptr(json_t) wanted = json_copy(places);
  g_autoptr(GPtrArray) arrays = slurm_array_abandoned(executor->pool->home);
  for (guint i = arrays->len; i-- > 0;)
    if (!covers(arrays->pdata[i], executor->machine, wanted))
      g_ptr_array_remove_index(arrays, i);
  if (arrays->len)
    progress_say("taking over %zu cells in flight on %s",
                 json_object_size(places) - json_object_size(wanted), executor->pool->name);
  g_autoptr(json_t) tasks = split(&watch, wanted);
  char *problem = NULL;
  g_autoptr(GError) error = NULL;
  do { // where the tasks do not all fit in the queue, the rest follow when these have ended
    SlurmArray *fresh = json_array_size(tasks) ? slurm_array_submit(executor, tasks, &error) : NULL;
    if (fresh)
      g_ptr_array_add(arrays, fresh);
    if (error)
      trial_set_text(&problem, error->message);
    await_all(arrays, &watch, &problem);
  } while (json_array_size(tasks) && !error && !stop_requested());
  if (problem)
    progress_say("cubisect: %s", problem);
  return problem;
}

// Finding another node that is unlike the rest does not use up an attempt.
static char *attempt(Executor *executor, const Delivery *delivery) {
  for (;;) {
    const guint excluded_nodes = executor->excluded_nodes->len;
    char *problem = fly(executor, delivery);
    if (executor->excluded_nodes->len == excluded_nodes || delivery_is_done(delivery) ||
        stop_requested())
      return problem;
    g_free(problem);
  }
}

const Backend backend_slurm = {.attempts = ATTEMPTS, .look = look, .attempt = attempt};
