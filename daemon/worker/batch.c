#include "worker/batch.h"

#include "base/list.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "model/job.h"
#include "model/requirement.h"
#include "worker/kernel.h"
#include "worker/program.h"

#include <string.h>
#include <sys/stat.h>

enum { RETRY_PAUSE_US = 200000 }; // for a busy GPU to come free

typedef struct {
  size_t index;
  const json_t *job;
  gboolean erred;
} Attempt;

typedef struct {
  Runner *runner;
  BatchSink sink;
  gpointer data;
  GMutex lock; // guards the sink
} Batch;

// Whether it runs in the kernel host. Under a sanitizer, a kernel has a process of its own.
static gboolean is_kernel(const json_t *job) {
  const char *type = json_get_text(job, "type");
  return (!strcmp(type, JOB_KERNEL) || !strcmp(type, JOB_MODULE)) &&
         !json_object_get(job, "sanitizer");
}

static void check_requirements(Trial *trial, const Machine *machine, const json_t *job) {
  g_autofree char *sm = g_strdup_printf("%d", machine->sm);
  g_autoptr(GPtrArray) texts = json_get_list(job, "requires");
  FOR_EACH (char, text, texts) {
    g_autoptr(Requirement) requirement = requirement_parse(text);
    const char *value = requirement && !strcmp(requirement->subject, "sm") ? sm : machine->driver;
    if (!requirement || !requirement_holds(requirement, value))
      trial_set_aside(trial, OUTCOME_SKIP, "requires %s, and this machine has %s", text, value);
  }
}

static void check_needs(Trial *trial, const json_t *job) {
  const char *path = NULL;
  json_t *size = NULL;
  json_object_foreach (json_object_get(job, "needs"), path, size) {
    struct stat info;
    if (stat(path, &info) != 0 ||
        (S_ISREG(info.st_mode) && info.st_size != json_integer_value(size)))
      trial_set_aside(trial, OUTCOME_SKIP, "needs %s, which is missing or different here", path);
  }
}

// A skip or an error if the job cannot run on this machine, else NULL.
static Trial *refusal(const Machine *machine, const json_t *job) {
  g_autoptr(Trial) trial = trial_new(STAGE_RUN);
  if (json_get_flag(job, "gpu") && machine->state != GPU_READY)
    trial_set_aside(trial, machine->state == GPU_FAULTY ? OUTCOME_ERROR : OUTCOME_SKIP,
                    "the GPU cannot be used: %s", machine->problem);
  else
    check_requirements(trial, machine, job);
  check_needs(trial, job);
  return trial->outcome == OUTCOME_PASS ? NULL : g_steal_pointer(&trial);
}

static Trial *try_once(Runner *runner, const json_t *job, gboolean alone, gboolean retry) {
  Trial *trial = refusal(runner->machine, job);
  if (!trial)
    trial =
        is_kernel(job) ? kernel_try(runner, job, alone, retry) : program_try(runner, job, retry);
  if (runner->machine->state == GPU_READY)
    json_array_append_new(trial->loaded, json_text(runner->machine->driver_file));
  return trial;
}

static Trial *try_again(Runner *runner, const json_t *job) {
  if (json_get_flag(job, "gpu") && runner->machine->state == GPU_READY)
    g_usleep(RETRY_PAUSE_US);
  g_autoptr(Trial) trial = try_once(runner, job, TRUE, TRUE);
  return stop_requested() ? NULL : g_steal_pointer(&trial);
}

// A GPU in exclusive mode serves one process, so the host must make way for a program.
static void make_way(Runner *runner) {
  if (runner->host_open)
    child_result_free(runner_close_host(runner));
}

Trial *batch_try(Runner *runner, const json_t *job, gboolean alone) {
  if (!is_kernel(job))
    make_way(runner);
  g_autoptr(Trial) trial = try_once(runner, job, alone, FALSE);
  if (stop_requested())
    return NULL;
  return trial->outcome == OUTCOME_ERROR ? try_again(runner, job) : g_steal_pointer(&trial);
}

static void report(Batch *batch, const Attempt *attempt, Trial *trial) {
  HOLD(&batch->lock);
  if (trial && !stop_requested())
    batch->sink(attempt->index, trial, batch->data);
  trial_free(trial);
}

static void run_in_turn(gpointer item, gpointer data) {
  const Attempt *attempt = item;
  Batch *batch = data;
  report(batch, attempt,
         batch_try(batch->runner, attempt->job, json_get_flag(attempt->job, "alone")));
}

static void run_beside_others(gpointer item, gpointer data) {
  Attempt *attempt = item;
  Batch *batch = data;
  g_autoptr(Trial) trial = try_once(batch->runner, attempt->job, TRUE, FALSE);
  attempt->erred = trial->outcome == OUTCOME_ERROR;
  if (!attempt->erred)
    report(batch, attempt, g_steal_pointer(&trial));
}

void batch_run(Runner *runner, const json_t *manifest, BatchSink sink, gpointer data) {
  g_autoptr(GPtrArray) kernels = LIST_OF(g_free);
  g_autoptr(GPtrArray) programs = LIST_OF(g_free);
  g_autoptr(GPtrArray) without_gpu = LIST_OF(g_free);
  const json_t *jobs = json_object_get(manifest, "jobs");
  for (size_t i = 0; i < json_array_size(jobs); i++) {
    const Attempt attempt = {.index = i, .job = json_array_get(jobs, i)};
    GPtrArray *queue = is_kernel(attempt.job)              ? kernels
                       : json_get_flag(attempt.job, "gpu") ? programs
                                                           : without_gpu;
    for (gint64 n = json_get_integer(attempt.job, "trials"); n > 0; n--)
      g_ptr_array_add(queue, g_memdup2(&attempt, sizeof attempt));
  }

  Batch batch = {.runner = runner, .sink = sink, .data = data};
  g_mutex_init(&batch.lock);
  parallel_each(kernels, 1, run_in_turn, &batch);
  parallel_each(programs, 1, run_in_turn, &batch);
  if (without_gpu->len)
    make_way(runner);
  parallel_each(without_gpu, (guint)json_get_integer(manifest, "threads"), run_beside_others,
                &batch);
  FOR_EACH (Attempt, attempt, without_gpu)
    if (attempt->erred && !stop_requested())
      report(&batch, attempt, try_again(runner, attempt->job));
  g_mutex_clear(&batch.lock);
}

json_t *batch_line(size_t job, const Trial *trial) {
  return json_pack("{sI so}", "job", (json_int_t)job, "trial", trial_to_json(trial));
}

static void say_trial(size_t job, const Trial *trial, gpointer unused) {
  (void)unused;
  g_autoptr(json_t) line = batch_line(job, trial);
  child_say(line);
}

int batch_main(char **args) {
  g_autoptr(Runner) runner = runner_new(args[0], args[0]);
  g_autoptr(json_t) greeting = machine_to_json(runner->machine);
  child_say(greeting);
  g_autoptr(json_t) done = json_object();
  for (json_t *manifest; (manifest = child_hear()); json_decref(manifest)) {
    batch_run(runner, manifest, say_trial, NULL);
    child_say(done);
  }
  return 0;
}
