#include "worker/batch.h"

#include "base/list.h"
#include "base/parallel.h"
#include "base/stop.h"
#include "model/job.h"
#include "model/requirement.h"
#include "worker/kernel.h"
#include "worker/kernel_pool.h"
#include "worker/program.h"
#include "worker/shared_gpu.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

enum { RETRY_PAUSE_US = 200000 }; // for a busy GPU to come free

typedef struct {
  size_t index;
  const json_t *job;
  const GpuRunner *erred_on; // or NULL
} Attempt;

typedef struct {
  GpuRunner *runner;
  BatchSink sink;
  gpointer data;
  const GPtrArray *queue; // of Attempt
  atomic_uint next;
  GMutex lock; // guards the sink
} Batch;

// Whether it runs in the kernel host. Under a sanitizer, a kernel has a process of its own.
static gboolean is_kernel(const json_t *job) {
  const char *type = json_get_text(job, "type");
  return (!strcmp(type, job_type_names[JOB_KERNEL]) || !strcmp(type, job_type_names[JOB_MODULE])) &&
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
  else if (json_get_flag(job, "try_without_gpu") && json_get_length(job, "requires"))
    trial_skip_no_gpu(trial); // they are all about the GPU or its driver
  else
    check_requirements(trial, machine, job);
  check_needs(trial, job);
  return trial->outcome == OUTCOME_PASS ? NULL : g_steal_pointer(&trial);
}

static Trial *try_once(GpuRunner *runner, const json_t *job, gboolean alone, gboolean retry) {
  Trial *trial = refusal(runner->machine, job);
  if (!trial)
    trial =
        is_kernel(job) ? kernel_try(runner, job, alone, retry) : program_try(runner, job, retry);
  shared_gpu_check(runner, job, trial, retry);
  if (runner->machine->state == GPU_READY)
    json_array_append_new(trial->loaded, json_text(runner->machine->driver_file));
  if (runner->devices && json_get_flag(job, "gpu")) {
    g_autofree char *command =
        g_strdup_printf("CUDA_VISIBLE_DEVICES=%s %s", runner->devices, trial->command);
    trial_set_text(&trial->command, command);
  }
  return trial;
}

static Trial *try_again(GpuRunner *runner, const json_t *job) {
  if (json_get_flag(job, "gpu") && runner->machine->state == GPU_READY)
    g_usleep(RETRY_PAUSE_US);
  g_autoptr(Trial) trial = try_once(runner, job, TRUE, TRUE);
  return stop_requested() ? NULL : g_steal_pointer(&trial);
}

// A GPU in exclusive mode serves one process, so the hosts must make way for a program.
static void make_way(const GpuRunner *runner) {
  FOR_EACH (GpuRunner, card, runner->cards) {
    kernel_pool_end_others(card);
    if (card->process_open)
      child_result_free(kernel_pool_close(card));
  }
}

Trial *batch_try(GpuRunner *runner, const json_t *job, gboolean alone) {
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

static void work_off(gpointer card, gpointer data) {
  Batch *batch = data;
  for (guint i; !stop_requested() && (i = batch->next++) < batch->queue->len;) {
    Attempt *attempt = batch->queue->pdata[i];
    g_autoptr(Trial) trial =
        try_once(card, attempt->job, json_get_flag(attempt->job, "alone"), FALSE);
    if (trial->outcome == OUTCOME_ERROR)
      attempt->erred_on = card;
    else
      report(batch, attempt, g_steal_pointer(&trial));
  }
}

// A thread for each of `lanes`. What errs is tried again with nothing else running, on another GPU
// if there is one.
static void run_queue(Batch *batch, const GPtrArray *queue, const GPtrArray *lanes) {
  const GPtrArray *cards = batch->runner->cards;
  batch->queue = queue;
  batch->next = 0;
  parallel_each(lanes, MAX(MIN(lanes->len, queue->len), 1), work_off, batch);
  FOR_EACH (Attempt, attempt, queue) {
    GpuRunner *other = cards->pdata[cards->len > 1 && attempt->erred_on == batch->runner];
    if (attempt->erred_on && !stop_requested())
      report(batch, attempt, try_again(other, attempt->job));
  }
}

void batch_run(GpuRunner *runner, const json_t *manifest, BatchSink sink, gpointer data) {
  g_autoptr(GPtrArray) kernels = LIST_OF(g_free);
  g_autoptr(GPtrArray) programs = LIST_OF(g_free);
  g_autoptr(GPtrArray) without_gpu = LIST_OF(g_free);
  FOR_JSON(job, manifest, "jobs") {
    const Attempt attempt = {.index = job_index, .job = job};
    GPtrArray *queue = is_kernel(job)              ? kernels
                       : json_get_flag(job, "gpu") ? programs
                                                   : without_gpu;
    for (gint64 n = json_get_integer(job, "trials"); n > 0; n--)
      g_ptr_array_add(queue, g_memdup2(&attempt, sizeof attempt));
  }
  g_autoptr(GPtrArray) cores = g_ptr_array_new();
  while (cores->len < MAX(json_get_integer(manifest, "threads"), 1))
    g_ptr_array_add(cores, runner);

  Batch batch = {.runner = runner, .sink = sink, .data = data};
  g_mutex_init(&batch.lock);
  run_queue(&batch, kernels, runner->cards);
  if (programs->len || without_gpu->len)
    make_way(runner);
  run_queue(&batch, programs, runner->cards);
  run_queue(&batch, without_gpu, cores);
  g_mutex_clear(&batch.lock);
}

json_t *batch_line(size_t job, const Trial *trial) {
  return json_pack("{sI so}", "job", (json_int_t)job, "trial", trial_to_json(trial));
}

static void say_trial(size_t job, Trial *trial, gpointer unused) {
  (void)unused;
  g_autoptr(json_t) line = batch_line(job, trial);
  child_say(line);
}

int batch_main(char **args) {
  g_autoptr(GpuRunner) runner = gpu_runner_new(args[0], args[0]);
  g_autoptr(json_t) greeting = machine_to_json(runner->machine);
  child_say(greeting);
  g_autoptr(json_t) done = json_object();
  for (json_t *manifest; (manifest = child_hear()); json_decref(manifest)) {
    batch_run(runner, manifest, say_trial, NULL);
    child_say(done);
  }
  return 0;
}
