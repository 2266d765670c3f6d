#include "worker/program.h"

#include "base/parallel.h"
#include "base/scratch.h"
#include "model/cell.h"
#include "model/command_output.h"
#include "model/job_env.h"
#include "model/job_run.h"
#include "model/output.h"
#include "worker/sanitizer.h"
#include "worker/symptom.h"

#include <unistd.h>

enum { LARGEST_SCRIPT = 1 << 20, MOST_SHARED_SECONDS = 30 };

// From a child that the trace does not show: a static one, or one that is not installed.
static const char misses_gpu[] = "no CUDA-capable device is detected|CUDA driver version is "
                                 "insufficient|nvidia-smi: (command )?not found";

// Libraries are large and never written to, so they are linked. The probe may change the rest.
static gboolean place_files(const GpuRunner *runner, const Job *job, const char *dir,
                            GError **error) {
  FOR_MEMBER (name, unused, job->files) {
    g_autofree char *from = gpu_runner_file(runner, job, name);
    g_autofree char *to = g_build_filename(dir, name, NULL);
    if (files_is_under(name, JOB_LIBRARIES) ? !files_link(from, to, error)
                                            : !files_copy(from, to, error))
      return FALSE;
  }
  return TRUE;
}

// Whether a script, or one of its helpers, has the shell print each command.
static gboolean traces_commands(const GpuRunner *runner, const Job *job) {
  static const char turns_on[] =
      "\\b(set|(ba|da|z)?sh)( +-\\w+( pipefail)?)* +-[a-zA-Z]*x|\\bxtrace\\b";
  FOR_MEMBER (name, unused, job->files) {
    g_autofree char *path = gpu_runner_file(runner, job, name);
    g_autofree char *text = files_size(path) < LARGEST_SCRIPT ? files_read_text(path, NULL) : NULL;
    if (text && text_matches(turns_on, text))
      return TRUE;
  }
  return job->control && text_matches(turns_on, job->control);
}

static gboolean needs_gpu(const JobRun *run) {
  const ChildResult *result = run->result;
  if (!run->job->try_without_gpu || result->end == CHILD_LOST || result->end == CHILD_NOT_STARTED)
    return FALSE;
  g_autofree char *compile_error =
      run->notes && result->code ? command_output_compile_error(result->output) : NULL;
  return !compile_error && (run->uses->asked_for_gpu || !run->uses->is_traced ||
                            text_matches(misses_gpu, run->printed));
}

// A script that only compiles may well load a package that looks for a GPU.
static gboolean fell_back_to_cpu(const GpuRunner *runner, const JobRun *run) {
  const GPtrArray *facts = run->uses->facts;
  const gboolean tests_cuda = run->job->view && json_object_size(run->job->must_use) &&
                              (run->job->strict || !run->job->other_axes);
  return tests_cuda && runner->machine->state != GPU_READY && run->uses->asked_for_gpu &&
         !list_has(facts, FACT_OWN "nvcc") && !list_has(facts, FACT_OWN "ptxas") &&
         !list_has(facts, FACT_OWN LIST_LIBNVRTC);
}

// `mkdir build && cd build` fails in a tree that an earlier trial has used. After an error, the
// trial is made again.
static void check_leftovers(const JobRun *run, Trial *trial) {
  GPtrArray *dirs = run->notes->made_dirs;
  if (!dirs->len ||
      !text_matches("File exists|already exists|FileExistsError", run->result->output))
    return;
  FOR_EACH (char, dir, dirs)
    files_remove(dir);
  g_ptr_array_set_size(dirs, 0);
  g_ptr_array_set_size(run->uses->made_dirs, 0);
  trial_set_aside(trial, OUTCOME_ERROR, "it failed on a directory that an earlier trial had left");
}

static void judge(Trial *trial, const GpuRunner *runner, const JobRun *run, gboolean retry) {
  const Job *job = run->job;
  job_run_judge_end(run, trial, KIND_EXIT, retry);
  g_autofree char *output = job_is_command(job) && !job->symptom
                                ? command_output_without_progress(run->result->output)
                                : g_strdup(run->result->output);
  symptom_judge_output(trial, job, output, retry);
  job_run_check_absence(run, trial, KIND_EXIT);

  // Where no test is found, pytest exits with 5, and others may fail too.
  const gboolean may_lack_tests =
      job_is_command(job) && (trial->outcome == OUTCOME_PASS || trial->kind == KIND_EXIT);
  g_autofree char *no_test = may_lack_tests ? command_output_no_test(output) : NULL;
  if (no_test && (trial->outcome == OUTCOME_PASS ||
                  !text_matches("\\*\\*\\*(Failed|Exception|Timeout)", output)))
    trial_set_aside(trial, OUTCOME_SKIP, "no test ran: %s", no_test);
  else if (trial->outcome == OUTCOME_PASS && fell_back_to_cpu(runner, run))
    trial_set_aside(trial, OUTCOME_SKIP,
                    "it looked for a GPU, and went on without one; run it where there is one, or "
                    "add 'probe.requires: gpu' and use --pack");
  else if (trial->outcome == OUTCOME_FAIL && run->notes)
    check_leftovers(run, trial);
}

// Sets `*runs_own_code` if it ran what the toolkit's nvcc built on the GPU, as far as is known.
static void run_in(Trial *trial, const GpuRunner *runner, const Job *job, const char *dir,
                   gboolean retry, gboolean *runs_own_code) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) libraries = list_new();
  list_addf(libraries, "%s/" JOB_LIBRARIES, dir);
  list_extend(libraries, job->paths[SEARCH_LIBRARIES]);
  G_GNUC_UNUSED g_auto(Lock) lock = job->tree ? tree_notes_lock(job->tree, &error) : -1;
  g_autoptr(JobRun) run =
      error ? NULL
            : job_run_new(job, job->argv, gpu_runner_env(runner, dir, libraries, FALSE), dir,
                          job_is_command(job) && traces_commands(runner, job), &error);
  if (!run) {
    trial_set_aside(trial, OUTCOME_ERROR, "%s", error->message);
    return;
  }
  if (needs_gpu(run))
    trial_skip_no_gpu(trial);
  else
    judge(trial, runner, run, retry);
  job_run_finish(run, trial);
  json_object_set_new(trial->metrics, "run-seconds", json_real(run->result->seconds));
  *runs_own_code =
      !run->notes || (run->uses->asked_for_gpu && list_has(run->notes->facts, FACT_OWN "nvcc"));
}

static Trial *run(const GpuRunner *runner, const Job *job, gboolean retry,
                  gboolean *runs_own_code) {
  Trial *trial = trial_new(STAGE_RUN);
  g_autofree char *command = job->tree
                                 ? job_env_clean_output(job, job->argv->pdata[job->argv->len - 1])
                                 : list_quote(job->argv);
  trial_set_text(&trial->command, command);
  g_autoptr(GError) error = NULL;
  g_autofree char *dir = scratch_subdir(runner->scratch, &error);
  if (dir && place_files(runner, job, dir, &error))
    run_in(trial, runner, job, dir, retry, runs_own_code);
  else
    trial_set_aside(trial, OUTCOME_ERROR, "%s", error->message);
  if (dir)
    files_remove(dir);
  return trial;
}

static gboolean has_passed(GpuRunner *runner, const char *control) {
  HOLD(&runner->lock);
  return g_hash_table_contains(runner->passed_controls, control);
}

static void check_control(GpuRunner *runner, const Job *job, Trial *trial, gboolean retry) {
  const gboolean is_script = job->type == JOB_SCRIPT;
  g_autofree char *file = gpu_runner_file(runner, job, job->control);
  // A program that checks nothing exits 0 even on a driver too old to run its kernels, so a pass
  // needs the control too; but only once a batch.
  if (trial->outcome == OUTCOME_PASS && (is_script || !job->gpu || has_passed(runner, file)))
    return;

  g_autoptr(GPtrArray) argv = list_split(is_script ? "/bin/sh -c" : "", " ");
  list_addf(argv, "%s%s", is_script ? "" : "./", job->control);
  g_autoptr(json_t) nothing = json_object();
  Job plain = *job;
  plain.argv = argv;
  plain.symptom = plain.tree = plain.copy = plain.launch_dir = NULL;
  plain.must_use = nothing;
  plain.slowdown.metric = NULL;
  plain.type = is_script ? JOB_SCRIPT : JOB_PROGRAM;
  g_autoptr(Trial) control = run(runner, &plain, retry, &(gboolean){FALSE});
  symptom_apply_control(trial, &plain, control);
  trial->lacks = g_steal_pointer(&control->lacks);
  HOLD(&runner->lock);
  if (control->outcome == OUTCOME_PASS)
    g_hash_table_add(runner->passed_controls, g_steal_pointer(&file));
}

static Trial *run_sanitized(const GpuRunner *runner, const Job *job, gboolean retry) {
  g_autoptr(GPtrArray) argv = sanitizer_command(job);
  Job under_tool = *job;
  under_tool.argv = argv;
  Trial *trial = argv ? run(runner, &under_tool, retry, &(gboolean){FALSE}) : trial_new(STAGE_RUN);
  if (argv)
    sanitizer_judge(trial);
  else
    trial_set_aside(trial, OUTCOME_SKIP, "compute-sanitizer is not installed where this ran");
  return trial;
}

Trial *program_try(GpuRunner *runner, const Job *job, gboolean retry) {
  if (job->sanitizer)
    return run_sanitized(runner, job, retry);
  gboolean runs_own_code = FALSE;
  Trial *trial = run(runner, job, retry, &runs_own_code);
  // The control launches a kernel, so it says nothing about a program that did without the GPU.
  if (job->control && outcome_is_evidence(trial->outcome) && !job->try_without_gpu && runs_own_code)
    check_control(runner, job, trial, retry);
  return trial;
}

Trial *program_try_beside_others(GpuRunner *runner, const Job *job) {
  g_autoptr(GPtrArray) env = list_copy(job->env);
  list_add(env, ONE_CONNECTION);
  Job sharing = *job;
  sharing.env = env;
  sharing.seconds = MIN(job->seconds, MOST_SHARED_SECONDS);
  g_autoptr(Trial) trial = program_try(runner, &sharing, FALSE);
  g_autoptr(Output) before = output_read(job->passed_with, NULL);
  g_autoptr(Output) now = output_read(trial->log, NULL);
  g_autoptr(GPtrArray) differences = output_differences(before, now);
  if (trial->outcome != OUTCOME_PASS || differences->len)
    return NULL;
  g_autofree char *command =
      g_strconcat(ONE_CONNECTION " ", trial->command, "  # beside other programs", NULL);
  trial_set_text(&trial->command, command);
  trial->alone = FALSE;
  return g_steal_pointer(&trial);
}
