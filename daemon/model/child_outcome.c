#include "model/child_outcome.h"

#include <signal.h>

// A child that had a core for this much of its time was not slowed down by other work.
#define BUSY_SHARE 0.8

// Only on lines that are not indented: compilers indent the source that they quote.
static const char machine_trouble[] =
    "^(?=\\S).*\\K(No space left on device|Disk quota exceeded|Input/output error|"
    "Read-only file system|Too many open files|Resource temporarily unavailable|"
    "Stale file handle|File too large|File size limit exceeded|Text file busy)";

// Signals that others send; a process does not bring them on itself by a fault.
static gboolean sent_from_outside(int number) {
  return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static gboolean is_inconclusive(const ChildResult *result, gboolean failed_before,
                                gboolean is_probe) {
  switch (result->end) {
  case CHILD_SIGNALLED:
    return result->code == SIGXFSZ ||
           (sent_from_outside(result->code) && !(failed_before && is_probe));
  case CHILD_TIMED_OUT:
    return !failed_before && result->cpu_seconds < BUSY_SHARE * result->seconds;
  case CHILD_EXITED:
  case CHILD_OUT_OF_MEMORY:
  case CHILD_FLOODED:
    return FALSE;
  default:
    return TRUE;
  }
}

gboolean child_outcome_judge(Trial *trial, const ChildResult *result, gboolean failed_before,
                             gboolean is_probe) {
  if (child_succeeded(result))
    return FALSE;
  g_autofree char *how = child_describe(result);
  g_autofree char *trouble = text_line_with(machine_trouble, result->output);
  trial->signal = result->end == CHILD_SIGNALLED ? result->code : 0;
  if (is_inconclusive(result, failed_before, is_probe))
    trial_set_aside(trial, OUTCOME_ERROR, "%s", how);
  else if (trouble) // a trial's files are capped at a share of the free space
    trial_set_aside(trial, OUTCOME_ERROR, "%s%s", trouble,
                    text_matches("File (too large|size limit)", trouble)
                        ? "; the disk may be nearly full"
                        : "");
  else if (result->end == CHILD_EXITED)
    return FALSE;
  else if (result->end == CHILD_SIGNALLED)
    trial_fail(trial, KIND_CRASH, how);
  else if (result->end == CHILD_TIMED_OUT)
    trial_fail(trial, KIND_TIMEOUT, how);
  else
    trial_fail(trial, result->end == CHILD_FLOODED ? KIND_LIMIT : KIND_OUT_OF_MEMORY, how);
  return TRUE;
}
