#include "worker/pack.h"

#include "base/stop.h"
#include "model/job.h"
#include "worker/batch.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

// No second round follows a pack, so its failing side is tried often enough to rule out chance.
enum { FAILING_CONFIRMATIONS = 3 };

typedef struct {
  Outcome outcome;
  gboolean symptom;
} Seen;

typedef struct {
  FILE *results;
  const json_t *jobs;
  Seen *seen; // by job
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
  write_line(run, batch_line(job, trial));
  Seen *seen = &run->seen[job];
  if (outcome_outranks(trial->outcome, seen->outcome))
    seen->outcome = trial->outcome;
  seen->symptom |= trial->symptom;
  run->trials++;
  if (isatty(STDERR_FILENO))
    fprintf(stderr, "\r%zu trials", run->trials);
}

// Whether the nearest job of the same line with evidence, going by `step`, came out differently.
static gboolean differs_from_neighbour(const PackRun *run, size_t job, size_t step) {
  const gint64 line = json_get_integer(json_array_get(run->jobs, job), "line");
  const Seen *own = &run->seen[job];
  for (size_t i = job + step; i < json_array_size(run->jobs); i += step) {
    if (json_get_integer(json_array_get(run->jobs, i), "line") != line)
      break;
    if (outcome_is_evidence(run->seen[i].outcome))
      return run->seen[i].outcome != own->outcome || run->seen[i].symptom != own->symptom;
  }
  return FALSE;
}

static void confirm_boundaries(Runner *runner, PackRun *run) {
  const size_t count = json_array_size(run->jobs);
  g_autofree int *wanted = g_new0(int, count + 1);
  for (size_t i = 0; i < count; i++)
    if (outcome_is_evidence(run->seen[i].outcome) &&
        (json_get_flag(json_array_get(run->jobs, i), "edge") || differs_from_neighbour(run, i, 1) ||
         differs_from_neighbour(run, i, (size_t)-1)))
      wanted[i] = run->seen[i].outcome == OUTCOME_FAIL ? FAILING_CONFIRMATIONS : 1;
  for (size_t i = 0; i < count; i++) {
    for (; wanted[i] && !stop_requested(); wanted[i]--) {
      g_autoptr(Trial) trial = batch_try(runner, json_array_get(run->jobs, i), TRUE);
      if (trial)
        keep_trial(i, trial, run);
    }
  }
}

static int complain(const char *what, const char *why) {
  fprintf(stderr, "cubisect: %s: %s\n", what, why);
  return 2;
}

static int run_manifest(Runner *runner, const json_t *manifest, const char *path) {
  PackRun run = {.results = fopen(path, "ae"), .jobs = json_object_get(manifest, "jobs")};
  if (!run.results)
    return complain(path, g_strerror(errno));
  const size_t count = json_array_size(run.jobs);
  run.seen = g_new0(Seen, count + 1);
  if (ftell(run.results) > 0)
    fputc('\n', run.results); // the run before may have been cut short
  write_line(&run, json_pack("{si ss so}", "cubisect_results", RESULTS_FORMAT, "pack",
                             json_get_text(manifest, "pack"), "machine",
                             machine_to_json(runner->machine)));
  fprintf(stderr, "Running %zu cells on %s, driver %s\n", count, runner->machine->gpu,
          runner->machine->driver);
  const gint64 start = g_get_monotonic_time();
  batch_run(runner, manifest, keep_trial, &run);
  const gint64 swept = g_get_monotonic_time();
  const size_t first_trials = run.trials;
  confirm_boundaries(runner, &run);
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
  g_autofree char *path = g_build_filename(dir, PACK_MANIFEST, NULL);
  json_error_t parsing;
  g_autoptr(json_t) manifest = json_load_file(path, 0, &parsing);
  if (!manifest)
    return complain("the pack is damaged", parsing.text);
  g_autoptr(Runner) runner = runner_new(dir, dir);
  if (runner->machine->state != GPU_READY)
    return complain("this machine has no usable GPU", runner->machine->problem);
  return run_manifest(runner, manifest, results);
}

int pack_main(char **args) {
  stop_on_signals();
  g_autofree char *dir = g_canonicalize_filename(args[0], NULL);
  const int status = run_pack(dir, args[1]);
  stop_finish();
  return status;
}
