// A pack is one round trip, so it also does the work of the round that would follow. Every job runs
// once. Then each job whose result differs from a neighbouring version's is repeated in a fresh
// process, as often as the verdict will need in order to accept that boundary.
#include "worker/pack.h"

#include "base/stop.h"
#include "model/output.h"
#include "worker/batch.h"
#include "worker/relocate.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

// No second round follows a pack, so its failing side is tried often enough to rule out chance.
enum { FAILING_CONFIRMATIONS = 3 };

typedef struct {
  Outcome outcome;
  gboolean symptom;
  gboolean missing; // the version lacks something
  int passes;
  char *log;           // of its last pass, or NULL
  char *suspect_lines; // that a pass printed, or NULL
} JobSummary;

typedef struct {
  FILE *results;
  const GPtrArray *jobs;
  JobSummary *seen; // by job
  size_t trials;
} PackRun;

static void write_line(PackRun *run, json_t *line) {
  g_autofree char *text = json_line(line);
  fprintf(run->results, "%s\n", text);
  fflush(run->results);
  json_decref(line);
}

static void keep_trial(size_t job, Trial *trial, gpointer data) {
  PackRun *run = data;
  g_clear_pointer(&trial->read, json_decref); // they are this machine's files
  g_clear_pointer(&trial->lacks, g_free);
  write_line(run, job_result_to_json(job, trial));
  JobSummary *seen = &run->seen[job];
  if (outcome_outranks(trial->outcome, seen->outcome))
    seen->outcome = trial->outcome;
  seen->symptom |= trial->symptom;
  seen->missing |= trial->kind == KIND_MISSING;
  if (trial->outcome == OUTCOME_PASS) {
    seen->passes++;
    trial_set_text(&seen->log, trial->log);
    if (*trial->signature)
      trial_set_text(&seen->suspect_lines, trial->signature);
  }
  run->trials++;
  if (isatty(STDERR_FILENO))
    fprintf(stderr, "\r%zu trials", run->trials);
}

static gboolean can_form_boundary(const JobSummary *seen) {
  return outcome_is_evidence(seen->outcome) || seen->missing;
}

// The nearest job of the same line that can form a boundary, going by `step`; or NULL.
static const JobSummary *neighbour_of(const PackRun *run, size_t job, size_t step) {
  Job **jobs = (Job **)run->jobs->pdata;
  for (size_t i = job + step; i < run->jobs->len && jobs[i]->line == jobs[job]->line; i += step)
    if (can_form_boundary(&run->seen[i]))
      return &run->seen[i];
  return NULL;
}

static gboolean results_differ(const JobSummary *own, const JobSummary *other) {
  return other && (own->outcome != other->outcome || own->symptom != other->symptom ||
                   g_strcmp0(own->suspect_lines, other->suspect_lines) != 0);
}

// The versions are not known here. One that is printed may pass for a difference, which only costs
// trials.
static gboolean outputs_differ(const JobSummary *own, const JobSummary *other) {
  if (!other || !own->log || !other->log || !strcmp(own->log, other->log))
    return FALSE;
  g_autoptr(Output) ours = output_read(own->log, NULL);
  g_autoptr(Output) theirs = output_read(other->log, NULL);
  g_autoptr(GPtrArray) differences = output_differences(ours, theirs);
  return differences->len > 0;
}

// How many more trials the verdict will want of a job.
static int confirmations_for(const PackRun *run, size_t job) {
  const JobSummary *own = &run->seen[job];
  if (!can_form_boundary(own))
    return 0;
  const JobSummary *older = neighbour_of(run, job, (size_t)-1), *newer = neighbour_of(run, job, 1);
  int wanted = 0;
  if (((const Job *)run->jobs->pdata[job])->edge || results_differ(own, older) ||
      results_differ(own, newer)) {
    const gboolean may_be_failure = own->outcome != OUTCOME_PASS || own->suspect_lines;
    wanted = may_be_failure ? FAILING_CONFIRMATIONS : 1;
  }
  const gboolean is_timed = ((const Job *)run->jobs->pdata[job])->slowdown.percent > 0;
  if (!is_timed && (outputs_differ(own, older) || outputs_differ(own, newer)))
    wanted = MAX(wanted, MAX(1, OUTPUT_STEADY_TRIALS - own->passes));
  return wanted;
}

static void confirm_boundaries(GpuRunner *runner, PackRun *run) {
  const size_t count = run->jobs->len;
  g_autofree int *wanted = g_new0(int, count + 1);
  for (size_t i = 0; i < count; i++)
    wanted[i] = confirmations_for(run, i);
  for (size_t i = 0; i < count; i++) {
    for (; wanted[i] && !stop_requested(); wanted[i]--) {
      g_autoptr(Trial) trial = batch_try(runner, run->jobs->pdata[i], TRUE);
      if (trial)
        keep_trial(i, trial, run);
    }
  }
}

static int complain(const char *what, const char *why) {
  fprintf(stderr, "cubisect: %s: %s\n", what, why);
  return 2;
}

static int run_batch(GpuRunner *runner, const Batch *batch, const char *path) {
  PackRun run = {.results = fopen(path, "ae"), .jobs = batch->jobs};
  if (!run.results)
    return complain(path, g_strerror(errno));
  const size_t count = batch->jobs->len;
  run.seen = g_new0(JobSummary, count + 1);
  if (ftell(run.results) > 0)
    fputc('\n', run.results); // the run before may have been cut short
  write_line(&run, json_pack("{si ss so}", "cubisect_results", RESULTS_FORMAT, "pack",
                             batch->pack ? batch->pack : "", "machine",
                             machine_to_json(runner->machine)));
  fprintf(stderr, "Running %zu cells on %s, driver %s\n", count, runner->machine->gpu,
          runner->machine->driver);
  const gint64 start = g_get_monotonic_time();
  batch_run(runner, batch, keep_trial, &run);
  const gint64 swept = g_get_monotonic_time();
  const size_t first_trials = run.trials;
  confirm_boundaries(runner, &run);
  for (size_t i = 0; i < count; i++) {
    g_free(run.seen[i].suspect_lines);
    g_free(run.seen[i].log);
  }
  g_free(run.seen);
  if (!stop_requested())
    write_line(&run, json_pack("{sb}", "end", TRUE));
  const gboolean failed = ferror(run.results);
  if (fclose(run.results) != 0 || failed)
    return complain(path, "could not be written in full");
  fprintf(stderr,
          "\r%zu trials in %.2f s, and %zu more in %.2f s to confirm boundaries.\n"
          "Take %s back and run: cubisect import FILE\n",
          first_trials, (double)(swept - start) / G_USEC_PER_SEC, run.trials - first_trials,
          (double)(g_get_monotonic_time() - swept) / G_USEC_PER_SEC, path);
  return 0;
}

static int run_pack(const char *dir, const char *results) {

  g_autoptr(GError) error = NULL;
  g_autoptr(Batch) batch = relocate_pack(dir, &error);
  if (!batch)
    return complain("the pack is damaged, or cannot be unpacked here", error->message);
  g_autoptr(GpuRunner) runner = gpu_runner_new(dir, dir);
  if (runner->machine->state != GPU_READY)
    return complain("this machine has no usable GPU", runner->machine->problem);
  return run_batch(runner, batch, results);
}

int pack_main(char **args) {
  stop_on_signals();
  g_autofree char *dir = g_canonicalize_filename(args[0], NULL);
  const int status = run_pack(dir, args[1]);
  stop_finish();
  return status;
}
