#include "explain/baseline.h"

#include <math.h>

enum { COMPILE_TRIALS = 2, RUN_TRIALS = 3, BAD_RUN_TRIALS = 6, MOST_TRIALS = 500 };

guint baseline_trials(const Question *question, const Experiment *bad, guint least) {
  const VersionResult *stored = verdict_result(question->answer->verdict, question->bad.version);
  const double passes = stored->passes + (bad ? bad->passes : 0);
  const double failures = stored->failures + (bad ? bad->failures : 0);

  if (passes == 0 || failures == 0)
    return least;
  const double rate = failures / (failures + passes + 1);
  // A power of two, so that the next pack's trials seldom raise it again.
  const double needed = exp2(ceil(log2(log(1 - VERDICT_SURE) / log(1 - rate))));
  return (guint)CLAMP(needed, least, MOST_TRIALS + 1);
}

char *baseline_fault(const Experiment *side, Result wanted) {
  if (!side || side->result == wanted || side->result == RESULT_WAITING)
    return NULL;
  if (side->result == RESULT_PASSES)
    return g_strdup_printf("%s passed all its %d trials.", side->description, side->passes);
  static const char *const how[] = {[RESULT_NOT_RUN] = "could not be tried",
                                    [RESULT_FAILS] = "fails too",
                                    [RESULT_DIFFERS] = "fails in another way"};
  return g_strdup_printf("%s %s: %s", side->description, how[side->result], side->reason);
}

static void describe(ExperimentSet *set) {
  const Cell *machine = set->context.machine;
  const Experiment *bad = set->bad;
  json_t *conditions = json_deep_copy(set->context.question->conditions);
  json_object_update_new(conditions,
                         json_pack("{so so so so}", "gpu", json_text_or_null(machine->gpu),
                                   "driver", json_text_or_null(cell_version(machine, AXIS_DRIVER)),
                                   "arch", json_text_or_null(machine->arch), "host_compiler",
                                   json_text_or_null(machine->host_compiler)));
  set->explanation->conditions = conditions;
  if (bad->result == RESULT_FAILS)
    set->explanation->failure =
        STRUCT_NEW(ExplainedFailure, bad->stage, bad->kind, g_strdup(bad->reason));
}

// A timed trial is many runs already.
static guint least_trials(const Question *question, gboolean fails_to_compile) {
  if (question_baseline(question))
    return 1;
  return fails_to_compile ? COMPILE_TRIALS : RUN_TRIALS;
}

gboolean baseline_try(ExperimentSet *set, char **obstacle, GError **error) {
  const Question *question = set->context.question;
  const Stage stage = question->answer->verdict->stage;
  set->trials = MIN(baseline_trials(question, NULL, least_trials(question, stage == STAGE_COMPILE)),
                    MOST_TRIALS);
  Experiment *bad = experiment_set_add(set, &question->bad, "bad", "%s", "");
  bad->build_only = stage == STAGE_COMPILE && question->answer->verdict->windows->len;
  if (stage == STAGE_RUN &&
      !question_baseline(question)) // enough to notice that it fails only at times
    bad->trials = MAX(bad->trials, BAD_RUN_TRIALS);
  // The verdict has repeated both sides already.
  const VersionResult *stored = verdict_result(question->answer->verdict, question->bad.version);
  set->is_steady = bad->build_only && !stored->passes && stored->failures >= COMPILE_TRIALS;
  if (set->is_steady)
    bad->trials = 1;
  set->context.reference = set->bad = bad;
  if (!experiments_try(&set->context, set->experiments, error))
    return FALSE;
  if (set->context.machine)
    describe(set);
  set->trials =
      baseline_trials(question, bad, least_trials(question, experiment_set_fails_to_compile(set)));
  *obstacle = set->trials > MOST_TRIALS
                  ? g_strdup("it fails too seldom for a pass to mean anything.")
                  : baseline_fault(bad, RESULT_FAILS);
  if (*obstacle || !question->good.variant)
    return TRUE;
  set->good = experiment_set_add(set, &question->good, "good", "%s", "");
  if (set->is_steady)
    set->good->trials = 1;
  if (!experiments_try(&set->context, set->experiments, error))
    return FALSE;
  *obstacle = baseline_fault(set->good, RESULT_PASSES);
  return TRUE;
}
