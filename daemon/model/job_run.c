#include "model/job_run.h"

#include "model/child_outcome.h"
#include "model/command_output.h"
#include "model/job_env.h"
#include "model/missing_file.h"
#include "model/quotes.h"
#include "model/tracing.h"
#include "model/use_rules.h"

#include <signal.h>

enum { EXIT_SKIP = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SHELL_SIGNAL_BASE = 128 };

void job_run_free(JobRun *run) {
  if (!run)
    return;
  tree_notes_free(run->notes);
  child_result_free(run->result);
  uses_free(run->uses);
  FREE_ALL(run->printed, run);
}

// A shell reports the death of its last command as 128 plus the signal.
static void decode_shell_status(ChildResult *result) {
  const int number = result->code - SHELL_SIGNAL_BASE;
  if (result->end == CHILD_EXITED && number > 0 && number <= SIGSYS) {
    result->end = CHILD_SIGNALLED;
    result->code = number;
  }
}

static gboolean begin_in_tree(JobRun *run, GError **error) {
  tracing_skip_repeats(run->work);
  run->notes = tree_notes_read(run->job->tree);
  if (!run->job->builds)
    return TRUE;
  TreeNotes during = *run->notes;
  during.unfinished = TRUE;
  return tree_notes_write(run->job->tree, &during, error);
}

JobRun *job_run_new(const Job *job, const GPtrArray *argv, GPtrArray *base, const char *work,
                    gboolean xtrace, GError **error) {
  g_autoptr(JobRun) run = STRUCT_NEW(JobRun, .job = job, .work = work);
  g_autoptr(GPtrArray) env = job_env_new(job, base, work);
  // The libraries that the job carries come first.
  const char *of_versions = child_env_value(env, REDIRECT_LIBRARIES_VARIABLE);
  list_addf(env, REDIRECT_LIBRARIES_VARIABLE "=%s/" JOB_LIBRARIES ":%s", work,
            of_versions ? of_versions : "");
  // A project's command may have compiling left to do after some tool has looked for a GPU.
  if (job->try_without_gpu && !job->tree)
    list_add(env, TRACE_NO_GPU_VARIABLE "=1");
  if ((job->launch_dir && !tracing_watch_launches(env, job->launch_dir, error)) ||
      !tracing_prepare(env, work, TRUE, error) || (job->tree && !begin_in_tree(run, error)))
    return NULL;

  ChildResult *result = run->result = child_run(&(ChildSpec){.argv = argv,
                                                             .env = env,
                                                             .dir = job->tree ? job->copy : work,
                                                             .work = job->tree ? job->tree : work,
                                                             .seconds = job->seconds,
                                                             .memory = child_most_memory()});
  if (job_is_command(job))
    decode_shell_status(result);
  run->printed = job_env_clean_output(job, result->output);
  g_free(result->output);
  result->output = quotes_remove(run->printed, xtrace && strstr(run->printed, "+ "));
  run->uses = uses_read(job, work);
  uses_note_missed_libraries(run->uses, child_succeeded(result), result->output);
  return g_steal_pointer(&run);
}

void job_run_judge_end(const JobRun *run, Trial *trial, Kind kind, gboolean retry) {
  const ChildResult *result = run->result;
  if (child_outcome_judge(trial, result, retry, trial->stage == STAGE_RUN) || !result->code)
    return;
  const gboolean is_command = job_is_command(run->job);
  g_autofree char *diagnostic = is_command ? command_output_diagnostic(result->output)
                                           : command_output_error_line(result->output);
  g_autofree char *reason =
      g_strdup_printf("exit status %d%s%s", result->code, *diagnostic ? ": " : "", diagnostic);
  if (is_command && result->code == EXIT_SKIP)
    trial_set_aside(trial, OUTCOME_SKIP, "%s", reason);
  else
    trial_fail(trial, kind, kind == KIND_COMPILE_ERROR && *diagnostic ? diagnostic : reason);
}

static gboolean check_missing_files(const JobRun *run, Trial *trial) {
  const Job *job = run->job;
  const char *output = run->result->output;
  g_autoptr(GPtrArray) includes = list_new();
  if (job->view)
    files_glob_resolved(includes, job->view, "include/{.,cccl}");
  const Installed installed = {.includes = includes,
                               .libraries = job->paths[SEARCH_LIBRARIES],
                               .other_axes = job->other_axes};
  if (job_is_command(job))
    return missing_file_check_command(trial, output, &installed);
  // A program that compiles at run time chooses its own headers and options.
  return missing_file_check_machine(trial, output) ||
         missing_file_check_load(trial, output, &installed);
}

void job_run_check_absence(const JobRun *run, Trial *trial, Kind kind) {
  const ChildResult *result = run->result;
  // A CUDA error shows that it got as far as running, whatever else it could not find. The dynamic
  // loader exits with 127 too, so its messages are looked for first.
  if (result->end != CHILD_EXITED || (trial->kind == kind && check_missing_files(run, trial)))
    return;
  if (job_is_command(run->job) &&
      (result->code == EXIT_CANNOT_RUN || result->code == EXIT_NOT_FOUND)) {
    g_autofree char *diagnostic = command_output_diagnostic(result->output);
    trial_set_aside(trial, OUTCOME_ERROR, "exit status %d%s%s", result->code,
                    *diagnostic ? ": " : "", diagnostic);
  }
}

static void finish_in_tree(const JobRun *run, Trial *trial) {
  const ChildEnd end = run->result->end;
  const Job *job = run->job;
  TreeNotes *notes = run->notes;
  notes->unfinished |= job->builds && end != CHILD_EXITED && end != CHILD_SIGNALLED;
  FOR_EACH (char, dir, run->uses->made_dirs)
    if (trial->stage == STAGE_RUN && files_is_under(dir, job->tree) && files_is_dir(dir))
      list_add_once(notes->made_dirs, dir);
  g_autoptr(GError) error = NULL;
  if (!tree_notes_write(job->tree, notes, &error))
    trial_set_aside(trial, OUTCOME_ERROR, "%s", error->message);
  g_autofree char *reason = job_env_clean_output(job, trial->reason);
  const gboolean wrote_to_original =
      trial->outcome == OUTCOME_ERROR && strstr(reason, "Read-only file system");
  g_free(trial->reason);
  trial->reason = g_strconcat(
      reason,
      wrote_to_original ? "; your own tree is never written to, so name its files by relative paths"
                        : NULL,
      NULL);
}

void job_run_finish(const JobRun *run, Trial *trial) {
  if (run->result->end != CHILD_LOST)
    use_rules_apply(trial, run->job, run->uses, run->notes, run->work);
  if (run->notes)
    finish_in_tree(run, trial);
  trial_set_log(trial, run->printed);
}
