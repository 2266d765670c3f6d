#include "worker/slurm_task.h"

#include "base/scratch.h"
#include "base/stop.h"
#include "base/wait.h"
#include "worker/batch.h"

#include <signal.h>
#include <stdio.h>

// A task is ended by a signal to each of its processes, and a probe may get its own before we do.
enum { SIGNAL_SPREAD_MS = 500 };

typedef struct {
  const char *node;
  json_t *lines;
  gboolean failed;
} TaskResults;

static void keep_trial(size_t job, Trial *trial, gpointer data) {
  TaskResults *answer = data;
  trial_set_text(&trial->machine, answer->node);
  if (trial->kind == KIND_CRASH && trial->signal == SIGKILL)
    trial_set_aside(trial, OUTCOME_ERROR,
                    "killed, probably for using more memory than the job has");
  answer->failed |= trial->outcome != OUTCOME_PASS;
  json_array_append_new(answer->lines, job_result_to_json(job, trial));
}

static gboolean run(const char *dir, const char *number, GError **error) {
  g_autofree char *input = g_strdup_printf("%s/%s" TASK_MANIFEST, dir, number);
  g_autofree char *output = g_strdup_printf("%s/%s" TASK_ANSWER, dir, number);
  g_autoptr(Batch) batch = batch_load(input, NULL);
  // Not cleared by other tasks: a directory's lock does not reach from node to node.
  g_autofree char *scratch = batch ? scratch_subdir(dir, error) : NULL;
  if (!scratch)
    return FALSE;
  const char *cores = g_getenv("SLURM_CPUS_ON_NODE"), *node = g_getenv("SLURMD_NODENAME");
  batch->threads = cores ? (guint)g_ascii_strtoull(cores, NULL, 10) : 1;
  if (batch->compat)
    g_setenv(MACHINE_COMPAT_VARIABLE, batch->compat, TRUE);
  g_autoptr(GpuRunner) runner = gpu_runner_new(scratch, dir);
  TaskResults answer = {.node = node ? node : g_get_host_name(), .lines = json_array()};
  g_autoptr(json_t) whole = json_pack("{so so so}", "machine", machine_to_json(runner->machine),
                                      "node", json_text(answer.node), "lines", answer.lines);
  if (batch->machine && machine_alike(runner->machine, batch->machine))
    batch_run(runner, batch, keep_trial, &answer);
  return wait_for(answer.failed ? SIGNAL_SPREAD_MS : 0) && !stop_requested() &&
         json_save(whole, output, error);
}

int slurm_task_main(char **args) {
  stop_on_signals();
  g_autoptr(GError) error = NULL;
  const gboolean done = run(args[0], args[1], &error);
  if (error)
    fprintf(stderr, "%s\n", error->message);
  stop_finish();
  return !done;
}
