#include "worker/program.h"

#include "base/parallel.h"
#include "base/scratch.h"
#include "model/child_outcome.h"
#include "model/missing_file.h"
#include "model/quotes.h"
#include "worker/driver_watch.h"
#include "worker/sanitizer.h"
#include "worker/symptom.h"

#include <signal.h>
#include <unistd.h>

enum { EXIT_SKIP = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SHELL_SIGNAL_BASE = 128 };
enum { LARGEST_SCRIPT = 1 << 20 };

// From a child that the loader's log does not show: a static one, or one that is not installed.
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

static GPtrArray *environment(const GpuRunner *runner, const Job *job, const char *dir) {
  g_autoptr(GPtrArray) libraries = list_new();
  list_addf(libraries, "%s/" JOB_LIBRARIES, dir);
  list_extend(libraries, job->paths[SEARCH_LIBRARIES]);
  GPtrArray *env = gpu_runner_env(runner, dir, libraries, FALSE);

  g_autoptr(GPtrArray) programs = list_copy(job->paths[SEARCH_PROGRAMS]);
  list_add(programs, g_getenv("PATH") ? g_getenv("PATH") : "/usr/bin:/bin");
  g_autofree char *program_path = list_join(programs, ":");
  list_addf(env, "PATH=%s", program_path);
  g_autofree char *module_path = list_join(job->paths[SEARCH_MODULES], ":");
  if (job->paths[SEARCH_MODULES]->len)
    list_addf(env, "PYTHONPATH=%s", module_path);
  // HOME has moved, but packages installed with `pip --user` must stay in sight.
  list_addf(env, "PYTHONUSERBASE=%s/.local", g_get_home_dir());
  list_extend(env, job->env);
  return env;
}

// Sets a failure aside if it only shows that something is not there. Says if it found the cause.
static gboolean check_absence(Trial *trial, const Job *job, const char *output) {

  g_autoptr(GPtrArray) includes = list_new();
  if (job->toolkit && job->type == JOB_SCRIPT)
    files_glob_resolved(includes, job->toolkit, "{.,targets/*}/include/{.,cccl}");
  const Installed installed = {.includes = includes,
                               .libraries = job->paths[SEARCH_LIBRARIES],
                               .other_axes = job->other_axes};
  if (missing_file_check_machine(trial, output) ||
      missing_file_check_load(trial, output, &installed))
    return TRUE;
  // A program that compiles at run time chooses its own headers and options.
  if (job->type != JOB_SCRIPT)
    return FALSE;
  g_autofree char *refusal =
      text_line_with("Unsupported gpu architecture|^nvcc fatal *: Unknown option", output);
  if (refusal)
    missing_file_blame_version(trial, refusal);
  return refusal || missing_file_check_build(trial, output, &installed);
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

static void fail_by_status(Trial *trial, const ChildResult *result) {
  g_autofree char *diagnostic = child_outcome_diagnostic(result->output);
  g_autofree char *reason =
      g_strdup_printf("exit status %d%s%s", result->code, *diagnostic ? ": " : "", diagnostic);
  trial_fail(trial, KIND_EXIT, reason);
}

static void judge(Trial *trial, const Job *job, const ChildResult *result, gboolean retry) {
  const gboolean exited_badly = !child_outcome_judge(trial, result, retry, TRUE) && result->code;
  if (exited_badly)
    fail_by_status(trial, result);
  const int status = exited_badly && job->type == JOB_SCRIPT ? result->code : 0;
  g_autofree char *reason = g_strdup(trial->reason);
  if (status == EXIT_SKIP)
    trial_set_aside(trial, OUTCOME_SKIP, "%s", reason);
  symptom_judge_output(trial, job, result->output, retry);
  // A CUDA error shows that it got as far as running, whatever else it could not find. The dynamic
  // loader exits with 127 too, so its messages are looked for first.
  const gboolean explained = trial->kind == KIND_EXIT && check_absence(trial, job, result->output);
  if (!explained && (status == EXIT_CANNOT_RUN || status == EXIT_NOT_FOUND))
    trial_set_aside(trial, OUTCOME_ERROR, "%s", reason);
}

// A shell reports the death of its last command as 128 plus the signal.
static void decode_shell_status(ChildResult *result) {
  const int number = result->code - SHELL_SIGNAL_BASE;
  if (result->end == CHILD_EXITED && number > 0 && number <= SIGSYS) {
    result->end = CHILD_SIGNALLED;
    result->code = number;
  }
}

// `loader_logs` is an empty directory if the program is being tried without a GPU, else NULL.
static void run_in(Trial *trial, const GpuRunner *runner, const Job *job, const GPtrArray *argv,
                   const char *dir, const char *loader_logs, gboolean retry) {
  g_autoptr(GPtrArray) env = environment(runner, job, dir);
  DriverWatch *watch = loader_logs ? driver_watch_start(env, loader_logs) : NULL;
  g_autoptr(ChildResult) result = child_run(&(ChildSpec){.argv = argv,
                                                         .env = env,
                                                         .dir = dir,
                                                         .work = dir,
                                                         .seconds = job->seconds,
                                                         .memory = gpu_runner_memory()});
  if (job->type == JOB_SCRIPT)
    decode_shell_status(result);
  g_autofree char *printed = result->output;
  const gboolean xtrace = strstr(printed, "+ ") && traces_commands(runner, job);
  result->output = quotes_remove(printed, xtrace);
  const gboolean ran = result->end != CHILD_LOST && result->end != CHILD_NOT_STARTED;
  const gboolean needs_gpu =
      watch && (!driver_watch_finish(watch, argv->pdata[0]) || text_matches(misses_gpu, printed));
  if (needs_gpu && ran)
    trial_skip_no_gpu(trial);
  else
    judge(trial, job, result, retry);
  trial_set_log(trial, printed);
  json_object_set_new(trial->metrics, "run-seconds", json_real(result->seconds));
}

static Trial *run(const GpuRunner *runner, const Job *job, const GPtrArray *argv, gboolean retry) {
  Trial *trial = trial_new(STAGE_RUN);
  g_autofree char *command = list_quote(argv);
  trial_set_text(&trial->command, command);
  g_autoptr(GError) error = NULL;
  g_autofree char *dir = scratch_subdir(runner->scratch, &error);
  g_autofree char *loader_logs = NULL;
  if (dir && job->try_without_gpu)
    loader_logs = scratch_subdir(runner->scratch, &error);
  if (!error && place_files(runner, job, dir, &error))
    run_in(trial, runner, job, argv, dir, loader_logs, retry);
  else
    trial_set_aside(trial, OUTCOME_ERROR, "%s", error->message);
  if (dir)
    files_remove(dir);
  if (loader_logs)
    files_remove(loader_logs);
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
  Job plain = *job;
  plain.symptom = NULL;
  g_autoptr(Trial) control = run(runner, &plain, argv, retry);
  symptom_apply_control(trial, job, control);
  HOLD(&runner->lock);
  if (control->outcome == OUTCOME_PASS)
    g_hash_table_add(runner->passed_controls, g_steal_pointer(&file));
}

static Trial *run_sanitized(const GpuRunner *runner, const Job *job, gboolean retry) {
  g_autoptr(GPtrArray) argv = sanitizer_command(job);
  Trial *trial = argv ? run(runner, job, argv, retry) : trial_new(STAGE_RUN);
  if (argv)
    sanitizer_judge(trial);
  else
    trial_set_aside(trial, OUTCOME_SKIP, "compute-sanitizer is not installed where this ran");
  return trial;
}

Trial *program_try(GpuRunner *runner, const Job *job, gboolean retry) {
  if (job->sanitizer)
    return run_sanitized(runner, job, retry);
  Trial *trial = run(runner, job, job->argv, retry);
  // The control launches a kernel, so it says nothing about a program that did without the GPU.
  if (job->control && outcome_is_evidence(trial->outcome) && !job->try_without_gpu)
    check_control(runner, job, trial, retry);
  return trial;
}
