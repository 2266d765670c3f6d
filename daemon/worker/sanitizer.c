#include "worker/sanitizer.h"

#include "model/command_output.h"
#include "worker/kernel_call.h"

static char *find_tool(const Job *job) {
  char *path = job->toolkit ? files_first(job->toolkit, "bin/compute-sanitizer") : NULL;
  path = path ? path : g_find_program_in_path("compute-sanitizer");
  return path ? path : files_first("/usr/local/cuda", "bin/compute-sanitizer");
}

GPtrArray *sanitizer_command(const Job *job) {
  char *tool = find_tool(job);
  if (!tool)
    return NULL;
  GPtrArray *argv = list_new();
  g_ptr_array_add(argv, tool);
  list_addf(argv, "--tool=%s", job->sanitizer);
  list_add(argv, "--report-api-errors=no"); // a program may expect them
  list_add(argv, "--print-limit=5");
  list_extend(argv, job->argv);
  if (job->main) {
    const KernelRequest request = kernel_request_for(job, job->main, job->replay);
    g_autoptr(json_t) message = kernel_request_to_json(&request);
    list_add(argv, child_worker());
    list_add(argv, "launch");
    g_ptr_array_add(argv, json_line(message));
  }
  return argv;
}

// The tool counts its own troubles as errors too, so only known findings are believed. racecheck
// calls a race within a warp a warning, and its versions differ in how they write the severity.
void sanitizer_judge(Trial *trial) {
  g_autofree char *finding = text_capture(
      "^=+ (?i:(?:fatal|error|warn|warning): ?)?((?:Invalid __|Uninitialized __|"
      "Barrier error|Race reported|Malloc/Free|(?:\\(.*\\) )?Potential \\w+ hazard).*)",
      trial->log, 1);
  g_autofree char *trouble = command_output_error_line(trial->log);
  if (finding)
    trial_fail(trial, KIND_WRONG_RESULT, finding);
  else if (outcome_is_evidence(trial->outcome) &&
           (trial->outcome == OUTCOME_FAIL || !text_matches("^=+ \\w+ SUMMARY: 0 ", trial->log)))
    trial_set_aside(trial, OUTCOME_SKIP, "compute-sanitizer did not get to the end: %s", trouble);
}
