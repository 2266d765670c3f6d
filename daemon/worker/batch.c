// Kernels run first; then the programs that may share a GPU; then the others that need one, one at
// a time on each GPU; then the rest, side by side; and last what is timed, with nothing beside it.
// Every trial that was asked for is reported once, unless we are told to stop.
#include "worker/batch.h"

#include "base/parallel.h"
#include "base/stop.h"
#include "model/requirement.h"
#include "worker/kernel.h"
#include "worker/program.h"
#include "worker/shared_gpu.h"

#include <stdatomic.h>
#include <sys/stat.h>

enum { RETRY_PAUSE_US = 200000 };                // for a busy GPU to come free
enum { FEWEST_TO_SHARE = 4, MOST_AT_ONCE = 12 }; // programs on one GPU

typedef struct {
  size_t index;
  const Job *job;
  const GpuRunner *error_on; // or NULL
  gboolean passed_beside_others;
} TrialAttempt;

typedef struct {
  GpuRunner *runner;
  BatchSink sink;
  gpointer data;
  const GPtrArray *queue; // of TrialAttempt
  atomic_uint next;
  GMutex lock; // guards the sink
} BatchRun;

// Whether it runs in a kernel process. Under a sanitizer, a kernel has a process of its own.
static gboolean is_kernel(const Job *job) {
  return (job->type == JOB_KERNEL || job->type == JOB_MODULE) && !job->sanitizer;
}

static void check_requirements(Trial *trial, const Machine *machine, const Job *job) {
  g_autofree char *sm = g_strdup_printf("%d", machine->sm);
  FOR_EACH (char, text, job->requirements) {
    g_autoptr(Requirement) requirement = requirement_parse(text);
    const char *value = requirement && !strcmp(requirement->subject, "sm") ? sm : machine->driver;
    if (!requirement || !requirement_holds(requirement, value))
      trial_set_aside(trial, OUTCOME_SKIP, "requires %s, and this machine has %s", text, value);
  }
}

static void check_needs(Trial *trial, const Job *job) {
  FOR_MEMBER (path, size, job->needs) {
    struct stat info;
    if (stat(path, &info) != 0 ||
        (S_ISREG(info.st_mode) && info.st_size != json_integer_value(size)))
      trial_set_aside(trial, OUTCOME_SKIP, "needs %s, which is missing or different here", path);
  }
}

// A skip or an error if the job cannot run on this machine, else NULL.
static Trial *check_can_run(const Machine *machine, const Job *job) {
  g_autoptr(Trial) trial = trial_new(STAGE_RUN);
  if (job->gpu && machine->state != GPU_READY)
    trial_set_aside(trial, machine->state == GPU_FAULTY ? OUTCOME_ERROR : OUTCOME_SKIP,
                    "the GPU cannot be used: %s", machine->problem);
  else if (job->try_without_gpu && job->requirements->len)
    trial_skip_no_gpu(trial); // they are all about the GPU or its driver
  else
    check_requirements(trial, machine, job);
  check_needs(trial, job);
  return trial->outcome == OUTCOME_PASS ? NULL : g_steal_pointer(&trial);
}

static void note_gpu(Trial *trial, const GpuRunner *runner, const Job *job) {

  if (runner->machine->state == GPU_READY)
    json_array_append_new(trial->loaded, json_text(runner->machine->driver_file));
  if (runner->devices && job->gpu) {
    g_autofree char *command =
        g_strdup_printf("CUDA_VISIBLE_DEVICES=%s %s", runner->devices, trial->command);
    trial_set_text(&trial->command, command);
  }
}

static Trial *run_once(GpuRunner *runner, const Job *job, gboolean fresh_process, gboolean retry) {
  Trial *trial = check_can_run(runner->machine, job);
  if (!trial)
    trial = is_kernel(job) ? kernel_try(runner, job, fresh_process, retry)
                           : program_try(runner, job, retry);
  shared_gpu_check(runner, job, trial, retry);
  note_gpu(trial, runner, job);
  return trial;
}

typedef struct {
  GpuRunner *runner;
  const Job *job;
  gboolean retry;
} TimedJob;

static Trial *measure(gboolean of_baseline, gpointer data) {
  const TimedJob *timed = data;
  Job side = *(of_baseline ? timed->job->baseline : timed->job);
  side.gpu = timed->job->gpu;
  side.try_without_gpu = timed->job->try_without_gpu;
  return run_once(timed->runner, &side, FALSE, timed->retry);
}

static Trial *try_once(GpuRunner *runner, const Job *job, gboolean fresh_process, gboolean retry) {
  Trial *trial = run_once(runner, job, fresh_process, retry);
  if (job->slowdown.percent > 0)
    slowdown_compare(
        trial, &(SlowdownSides){&job->slowdown, is_kernel(job) ? "kernel-ms" : "run-seconds",
                                job->baseline_name, measure, &(TimedJob){runner, job, retry}});
  return trial;
}

static Trial *try_again(GpuRunner *runner, const Job *job) {
  if (job->gpu && runner->machine->state == GPU_READY)
    g_usleep(RETRY_PAUSE_US);
  g_autoptr(Trial) trial = try_once(runner, job, TRUE, TRUE);
  return stop_requested() ? NULL : g_steal_pointer(&trial);
}

// A GPU in exclusive mode serves one process, so kernel processes must make way for a program.
static void close_kernel_processes(const GpuRunner *runner) {
  FOR_EACH (GpuRunner, card, runner->cards) {
    kernel_pool_end_others(card->kernels);
    if (card->kernels->open)
      child_result_free(kernel_pool_close(card->kernels));
  }
}

Trial *batch_try(GpuRunner *runner, const Job *job, gboolean fresh_process) {
  if (!is_kernel(job))
    close_kernel_processes(runner);
  g_autoptr(Trial) trial = try_once(runner, job, fresh_process, FALSE);
  if (stop_requested())
    return NULL;
  return trial->outcome == OUTCOME_ERROR ? try_again(runner, job) : g_steal_pointer(&trial);
}

static void report(BatchRun *run, const TrialAttempt *attempt, Trial *trial) {
  HOLD(&run->lock);
  if (trial && !stop_requested())
    run->sink(attempt->index, trial, run->data);
  trial_free(trial);
}

static void run_attempts(gpointer card, gpointer data) {
  BatchRun *run = data;
  for (guint i; !stop_requested() && (i = run->next++) < run->queue->len;) {
    TrialAttempt *attempt = run->queue->pdata[i];
    g_autoptr(Trial) trial = try_once(card, attempt->job, attempt->job->fresh_process, FALSE);
    if (trial->outcome == OUTCOME_ERROR)
      attempt->error_on = card;
    else
      report(run, attempt, g_steal_pointer(&trial));
  }
}

// A thread for each of `runners`. An attempt that ends in an error is repeated with nothing else
// running, on another GPU if there is one.
static void run_queue(BatchRun *run, const GPtrArray *queue, const GPtrArray *runners) {
  const GPtrArray *cards = run->runner->cards;
  run->queue = queue;
  run->next = 0;
  parallel_each(runners, MAX(MIN(runners->len, queue->len), 1), run_attempts, run);
  FOR_EACH (TrialAttempt, attempt, queue) {
    GpuRunner *other = cards->pdata[cards->len > 1 && attempt->error_on == run->runner];
    if (attempt->error_on && !stop_requested())
      report(run, attempt, try_again(other, attempt->job));
  }
}

static void run_sharing_attempts(gpointer card, gpointer data) {
  BatchRun *run = data;
  for (guint i; !stop_requested() && (i = run->next++) < run->queue->len;) {
    TrialAttempt *attempt = run->queue->pdata[i];
    g_autoptr(Trial) refusal = check_can_run(run->runner->machine, attempt->job);
    Trial *trial = refusal ? NULL : program_try_beside_others(card, attempt->job);
    if (!trial)
      continue;
    attempt->passed_beside_others = TRUE;
    note_gpu(trial, card, attempt->job);
    report(run, attempt, trial);
  }
}

// Takes those out of `programs` that pass again while they share a GPU.
static void run_sharing(BatchRun *run, GPtrArray *programs, guint threads) {
  g_autoptr(GPtrArray) queue = g_ptr_array_new();
  FOR_EACH (TrialAttempt, attempt, programs)
    if (attempt->job->passed_with)
      g_ptr_array_add(queue, attempt);
  if (queue->len < FEWEST_TO_SHARE)
    return;
  const GPtrArray *cards = run->runner->cards;
  g_autoptr(GPtrArray) runners = g_ptr_array_new();
  while (runners->len < CLAMP(threads, cards->len, cards->len * MOST_AT_ONCE))
    g_ptr_array_add(runners, cards->pdata[runners->len % cards->len]);
  run->queue = queue;
  run->next = 0;
  parallel_each(runners, runners->len, run_sharing_attempts, run);
  REMOVE_IF(TrialAttempt, attempt, programs, attempt->passed_beside_others);
}

static void expect_fresh_processes(const GpuRunner *runner, const GPtrArray *kernels) {
  guint count = 0;
  FOR_EACH (TrialAttempt, attempt, kernels)
    count += attempt->job->fresh_process != 0;
  FOR_EACH (GpuRunner, card, runner->cards)
    card->kernels->expected = count / runner->cards->len;
}

void batch_run(GpuRunner *runner, const Batch *batch, BatchSink sink, gpointer data) {
  g_autoptr(GPtrArray) kernels = LIST_OF(g_free);
  g_autoptr(GPtrArray) programs = LIST_OF(g_free);
  g_autoptr(GPtrArray) without_gpu = LIST_OF(g_free);
  g_autoptr(GPtrArray) timed = LIST_OF(g_free);
  for (guint i = 0; i < batch->jobs->len; i++) {
    const Job *job = batch->jobs->pdata[i];
    GPtrArray *queue = job->gpu ? programs : without_gpu;
    if (job->slowdown.percent > 0)
      queue = timed;
    else if (is_kernel(job))
      queue = kernels;
    for (guint n = 0; n < job->trials; n++)
      g_ptr_array_add(queue, STRUCT_NEW(TrialAttempt, .index = i, .job = job));
  }
  g_autoptr(GPtrArray) cores = g_ptr_array_new();
  while (cores->len < MAX(batch->threads, 1))
    g_ptr_array_add(cores, runner);

  BatchRun run = {.runner = runner, .sink = sink, .data = data};
  g_mutex_init(&run.lock);
  expect_fresh_processes(runner, kernels);
  run_queue(&run, kernels, runner->cards);
  if (programs->len || without_gpu->len)
    close_kernel_processes(runner);
  run_sharing(&run, programs, batch->threads);
  run_queue(&run, programs, runner->cards);
  run_queue(&run, without_gpu, cores);
  FOR_EACH (TrialAttempt, attempt, timed)
    if (!stop_requested())
      report(&run, attempt, batch_try(runner, attempt->job, attempt->job->fresh_process));
  g_mutex_clear(&run.lock);
}

static void say_trial(size_t job, Trial *trial, G_GNUC_UNUSED gpointer unused) {
  g_autoptr(json_t) line = job_result_to_json(job, trial);
  child_say(line);
}

int batch_main(char **args) {
  g_autoptr(GpuRunner) runner = gpu_runner_new(args[0], args[0]);
  g_autoptr(json_t) greeting = machine_to_json(runner->machine);
  child_say(greeting);
  g_autoptr(json_t) done = json_object();
  for (json_t *manifest; (manifest = child_hear()); json_decref(manifest)) {
    g_autoptr(Batch) batch = batch_from_json(manifest);
    batch_run(runner, batch, say_trial, NULL);
    child_say(done);
  }
  return 0;
}
