#include "build/must_not_compile.h"

#include "model/quotes.h"

// The compiler gave up before it had read the code, so it has not judged it.
#define NOT_READ                                                                                   \
  "^(?=\\S).*\\K(No such file or directory|file not found|(cannot|could not) open source file)"

static void pass(Trial *trial) {
  trial->outcome = OUTCOME_PASS;
  trial->kind = KIND_NONE;
  trial_set_text(&trial->reason, REJECTED_AS_WANTED);
  trial_set_text(&trial->signature, "");
}

// The errors without the source that they quote, which has the words of a static_assert in it
// whether or not that is what failed.
static gboolean shows_diagnostic(const Probe *probe, const char *log) {
  g_autoptr(GRegex) wanted = symptom_compile(probe->diagnostic, NULL);
  if (!wanted)
    return TRUE;
  g_autofree char *errors = quotes_remove(log, FALSE);
  text_edit(&errors, "^\\S.*\\bwarning( #[\\w-]+)? *:.*", "");
  g_autofree char *line = text_matching_line(wanted, errors);
  return line != NULL;
}

void must_not_compile_judge(Compiled *compiled, const Probe *probe) {
  Trial *trial = compiled->trial;
  if (!probe->must_not_compile)
    return;
  if (trial->outcome == OUTCOME_PASS) {
    trial_fail(trial, KIND_WRONG_RESULT, "it compiles, and must not");
    return;
  }
  if (trial->outcome != OUTCOME_FAIL || trial->kind != KIND_COMPILE_ERROR ||
      text_matches(NOT_READ, compiled->output))
    return;
  if (shows_diagnostic(probe, compiled->output)) {
    pass(trial);
    return;
  }
  g_autofree char *reason = g_strconcat("rejected, but for another reason: ", trial->reason, NULL);
  trial_fail(trial, KIND_COMPILE_ERROR, reason);
}
