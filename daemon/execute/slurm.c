// Batches on a Slurm cluster. Versions can only be compared on like machines, so a discovery job
// first tells what the pool's nodes are, and a node that turns out to be otherwise runs nothing.
//
// A job is known by a digest of its work. A later command can so take over the answers of an array
// that an earlier one submitted, and submit only the rest.
#include "base/digest.h"
#include "base/progress.h"
#include "base/stop.h"
#include "execute/slurm_array.h"
#include "model/paired_ratio.h"

#include <signal.h>

enum {
  ATTEMPTS = 4,
  TASK_WEIGHT = 400, // trials of kernels that share a process
  PROCESS_WEIGHT = 50,
  MOST_TASKS = 500, // Slurm's usual limit on an array is 1,001
};

typedef struct {
  Executor *executor;
  const Delivery *delivery;
  GHashTable *indexes; // a job's key -> its index in the delivery
} Submission;

// An empty batch for one task. It will only borrow its jobs.
static Batch *add_task(GPtrArray *tasks, const Executor *executor) {
  Batch *task = batch_new(1);
  g_ptr_array_set_free_func(task->jobs, NULL);
  task->compat = g_strdup(executor->compat);
  task->machine = executor->machine ? machine_copy(executor->machine) : NULL;
  g_ptr_array_add(tasks, task);
  return task;
}

static void keep_answer(G_GNUC_UNUSED const Batch *task, const json_t *answer, gpointer data) {
  *(json_t **)data = json_deep_copy(answer);
}

static void exclude_node(Executor *executor, const json_t *answer, const char *why) {
  const char *node = json_get_text(answer, "node");
  if (!list_has(executor->excluded_nodes, node))
    progress_say("cubisect: node %s of %s is left out: %s", node, executor->pool->name, why);
  list_add_once(executor->excluded_nodes, node);
}

static Machine *discover(Executor *executor) {
  g_autoptr(Machine) found = NULL;
  g_autofree char *problem = g_strdup("stopped");
  for (int i = 0; i < ATTEMPTS && !stop_requested(); i++) {
    g_autoptr(GPtrArray) tasks = LIST_OF(batch_free);
    add_task(tasks, executor);
    g_autoptr(GError) error = NULL;
    g_autoptr(SlurmArray) array = slurm_array_submit(executor, tasks, &error);
    g_autoptr(json_t) answer = NULL;
    g_free(problem);
    problem = array ? slurm_array_await(array, executor->pool, keep_answer, &answer)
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
    exclude_node(executor, answer, found->problem);
  }
  g_ptr_array_set_size(executor->excluded_nodes, 0);
  executor->failure = found ? NULL : g_strdup(problem ? problem : "stopped");
  return found ? g_steal_pointer(&found) : machine_without_gpu(GPU_FAULTY, executor->failure);
}

// What makes a job that was submitted the same as one that is wanted now. The caller frees it.
static char *key_of(const Executor *executor, const Job *job) {
  Job work = *job;
  work.trials = 0;
  work.key = work.passed_with = NULL;
  g_autoptr(json_t) all =
      json_pack("[soo]", executor->pool->name, json_text(executor->compat), job_to_json(&work));
  g_autofree char *text = json_line(all);
  return digest_bytes(text, strlen(text));
}

static void take_answer(const Batch *task, const json_t *answer, gpointer data) {
  const Submission *submission = data;
  const Delivery *delivery = submission->delivery;
  g_autoptr(Machine) machine = machine_from_json(json_object_get(answer, "machine"));
  if (!machine_alike(machine, submission->executor->machine)) {
    g_autofree char *unlike = g_strdup_printf(
        "it has %s with driver %s, unlike the first; tell them apart in slurm-constraints",
        machine->gpu, machine->driver_build);
    exclude_node(submission->executor, answer,
                 machine->state == GPU_READY ? unlike : machine->problem);
    return;
  }
  FOR_JSON (line, answer, "lines") {
    size_t number = 0;
    g_autoptr(Trial) trial = job_result_from_json(line, &number);
    const Job *job = trial && number < task->jobs->len ? task->jobs->pdata[number] : NULL;
    gpointer index = NULL;
    if (job && job->key &&
        g_hash_table_lookup_extended(submission->indexes, job->key, NULL, &index))
      delivery_take(delivery, GPOINTER_TO_UINT(index), trial);
  }
  delivery->sink(0, NULL, delivery->data); // stores them
}

// Takes the array's jobs out of `wanted`, and says whether there were any.
static gboolean covers(const SlurmArray *array, const Machine *machine, GHashTable *wanted) {
  g_autoptr(GList) tasks = g_hash_table_get_values(array->tasks);
  gboolean any = FALSE;
  for (const GList *each = tasks; each; each = each->next) {
    const Batch *task = each->data;
    if (task->machine && machine_alike(task->machine, machine))
      FOR_EACH (Job, job, task->jobs)
        any |= job->key && g_hash_table_remove(wanted, job->key);
  }
  return any;
}

static gint64 weight_of(const Job *job) {
  const gboolean shares_process = job->main && !job->fresh_process;
  const gint64 runs = (gint64)job->trials * (job->baseline ? 2 * PAIRS_FEWEST : 1);
  return runs * (shares_process ? 1 : PROCESS_WEIGHT);
}

// Each attempt has smaller tasks, in case the last ran out of time.
static GPtrArray *split(const Executor *executor, const Delivery *delivery, GHashTable *wanted) {
  gint64 total = 0, load = 0;
  FOR_EACH (Job, job, delivery->batch->jobs)
    total += g_hash_table_lookup(wanted, job->key) == job ? weight_of(job) : 0;
  const gint64 full = MAX(TASK_WEIGHT >> delivery->attempt, total / MOST_TASKS + 1);
  GPtrArray *tasks = LIST_OF(batch_free);
  Batch *task = NULL;
  FOR_EACH (Job, job, delivery->batch->jobs) {
    if (g_hash_table_lookup(wanted, job->key) != job)
      continue;
    if (!task || load >= full) {
      task = add_task(tasks, executor);
      load = 0;
    }
    g_ptr_array_add(task->jobs, job);
    load += weight_of(job);
  }
  return tasks;
}

// Empties `arrays`. `*problem` becomes what happened to a task that did not answer, if any.
static void await_all(GPtrArray *arrays, Submission *submission, char **problem) {
  const GpuPool *pool = submission->executor->pool;
  FOR_EACH (SlurmArray, array, arrays) {
    g_autofree char *loss = slurm_array_await(array, pool, take_answer, submission);
    // The daemon is restarted by SIGTERM, and its next run takes over what is still queued.
    if (!pool->home->is_subcommand || !stop_requested() || stop_requested() == SIGINT)
      slurm_array_end(array);
    if (loss)
      trial_set_text(problem, loss);
  }
  g_ptr_array_set_size(arrays, 0);
}

static char *submit_and_wait(Executor *executor, const Delivery *delivery) {
  g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal); // key -> Job
  for (guint i = 0; i < delivery->batch->jobs->len; i++) {
    Job *job = delivery->batch->jobs->pdata[i];
    if (!job->key)
      job->key = key_of(executor, job);
    if (job->trials) {
      g_hash_table_insert(indexes, job->key, GUINT_TO_POINTER(i));
      g_hash_table_insert(wanted, job->key, job);
    }
  }
  Submission submission = {executor, delivery, indexes};
  g_autoptr(GPtrArray) arrays = slurm_array_abandoned(executor->pool->home);
  for (guint i = arrays->len; i-- > 0;)
    if (!covers(arrays->pdata[i], executor->machine, wanted))
      g_ptr_array_remove_index(arrays, i);
  if (arrays->len)
    progress_say("taking over %u cells that were already submitted to %s",
                 g_hash_table_size(indexes) - g_hash_table_size(wanted), executor->pool->name);
  g_autoptr(GPtrArray) tasks = split(executor, delivery, wanted);
  char *problem = NULL;
  g_autoptr(GError) error = NULL;
  do { // where the tasks do not all fit in the queue, the rest follow when these have ended
    SlurmArray *fresh = tasks->len ? slurm_array_submit(executor, tasks, &error) : NULL;
    if (fresh)
      g_ptr_array_add(arrays, fresh);
    if (error)
      trial_set_text(&problem, error->message);
    await_all(arrays, &submission, &problem);
  } while (tasks->len && !error && !stop_requested());
  if (problem)
    progress_say("cubisect: %s", problem);
  return problem;
}

// Finding another node that is unlike the rest does not use up an attempt.
static char *attempt(Executor *executor, const Delivery *delivery) {
  for (;;) {
    const guint excluded_nodes = executor->excluded_nodes->len;
    char *problem = submit_and_wait(executor, delivery);
    if (executor->excluded_nodes->len == excluded_nodes || delivery_is_done(delivery) ||
        stop_requested())
      return problem;
    g_free(problem);
  }
}

const Backend backend_slurm = {.attempts = ATTEMPTS, .discover = discover, .attempt = attempt};
