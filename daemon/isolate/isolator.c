// One failure settles that a mix fails. A pass takes as many trials as the failure's rate calls
// for, and more where it confirms a claim.
#include "isolate/isolator.h"

#include "base/digest.h"
#include "base/progress.h"
#include "model/command_output.h"

#define RESULTS_FILE "results.json"
enum { MOST_TRIALS = 256, HARDER = 4, LEAST_TO_MEND = 2, LEAST_TO_CLEAR = 6 };

gboolean isolator_open(Isolator *isolator, GError **error) {
  g_autofree char *path = g_build_filename(isolator->dir, RESULTS_FILE, NULL);
  isolator->results = json_load_file(path, 0, NULL);
  if (!isolator->results)
    isolator->results = json_object();
  return files_make_dir(isolator->dir, error);
}

static void save_results(Isolator *isolator) {
  g_autofree char *path = g_build_filename(isolator->dir, RESULTS_FILE, NULL);
  json_save(isolator->results, path, isolator->error ? NULL : &isolator->error);
}

void isolator_forget_results(Isolator *isolator) {
  json_object_clear(isolator->results);
  save_results(isolator);
}

gboolean isolator_try_harder(Isolator *isolator) {
  isolator->trials *= HARDER;
  return isolator->trials <= MOST_TRIALS && !isolator->error;
}

static MixResult judge(Isolator *isolator, const TestRun *run, const Experiment *experiment) {
  const Trial *trial = experiment->task ? experiment->task->shown : NULL;
  // A test command may do the linking too.
  g_autofree char *build_error = trial && trial->outcome == OUTCOME_FAIL && run->wrapper_dir
                                     ? command_output_compile_error(trial->log)
                                     : NULL;
  g_autofree char *problem = run->check ? run->check(run->data, experiment) : NULL;
  const char *reason = experiment->reason ? experiment->reason : "";
  if (experiment->result == RESULT_WAITING)
    reason = "it needs a GPU; run this on a machine that has one";
  trial_set_text(&isolator->reason, problem && !build_error ? problem : reason);
  if (problem || build_error)
    return MIX_UNKNOWN;
  if (experiment->result == RESULT_FAILS && experiment->stage == STAGE_RUN)
    return MIX_FAILS;
  return experiment->result == RESULT_PASSES ? MIX_PASSES : MIX_UNKNOWN;
}

static MixResult run_once(Isolator *isolator, const TestRun *run, guint trials) {
  g_autofree char *name = g_uuid_string_random(); // so that no earlier trial counts for it
  g_autoptr(Experiment) experiment =
      experiment_new(&isolator->context, run->side, name, run->description);
  experiment->wrapper_dir = run->wrapper_dir;
  experiment->launch_dir = run->launch_dir;
  experiment->trials = trials;
  g_autoptr(GPtrArray) one = list_of_one(experiment);
  const guint before = isolator->context.runner->runs;
  if ((run->prepare && !run->prepare(run->data, &isolator->error)) ||
      !experiments_try(&isolator->context, one, &isolator->error))
    return MIX_UNKNOWN;
  isolator->isolation->runs += isolator->context.runner->runs - before;
  return judge(isolator, run, experiment);
}

static guint passes_needed(const Isolator *isolator, MixPurpose purpose) {
  if (question_baseline(isolator->context.question)) // a timed trial is many runs already
    return isolator->trials;
  if (purpose == MIX_INCOMPLETE)
    return MAX(isolator->trials, LEAST_TO_CLEAR);
  return purpose == MIX_MENDED ? MAX(isolator->trials, LEAST_TO_MEND) : isolator->trials;
}

MixResult isolator_run(Isolator *isolator, const TestRun *run) {

  g_autofree char *key = digest_bytes(run->key, strlen(run->key));
  const json_t *stored = json_object_get(isolator->results, key);
  guint passes = (guint)json_get_integer(stored, "passes");
  MixResult result = json_get_flag(stored, "fails") ? MIX_FAILS : MIX_PASSES;
  trial_set_text(&isolator->reason, json_get_text(stored, "reason"));
  const guint needed = passes_needed(isolator, run->purpose);
  if (isolator->error || result == MIX_FAILS || passes >= needed)
    return isolator->error ? MIX_UNKNOWN : result;
  while (result == MIX_PASSES && passes < needed) {
    const guint trials = CLAMP(passes, 1, needed - passes);
    result = run_once(isolator, run, trials);
    passes += result == MIX_PASSES ? trials : 0;
  }
  if (isolator->error)
    return MIX_UNKNOWN;
  progress_say("%s: %s", run->description,
               result == MIX_UNKNOWN
                   ? isolator->reason
                   : outcome_names[result == MIX_FAILS ? OUTCOME_FAIL : OUTCOME_PASS]);
  json_object_set_new(isolator->results, key,
                      json_pack("{si sb so}", "passes", (int)passes, "fails", result == MIX_FAILS,
                                "reason", json_text(isolator->reason)));
  save_results(isolator);
  return result;
}

void isolator_note(Isolator *isolator, const char *format, ...) {
  g_ptr_array_add(isolator->isolation->findings, FORMATTED(format));
}

void isolator_note_sets(Isolator *isolator, const GPtrArray *sets, const char *what) {
  const Isolation *isolation = isolator->isolation;
  FOR_EACH (GPtrArray, set, sets) {
    g_autofree char *names = list_join(set, " and ");
    isolator_note(isolator, "With only the %s%s %s from %s, the test fails.%s", what,
                  set->len > 1 ? "s" : "", names, isolation->bad,
                  set->len > 1 ? " They fail only together." : "");
  }
  const gboolean is_one = sets->len == 1 && ((GPtrArray *)sets->pdata[0])->len == 1;
  isolator_note(isolator, "With only %s %s%s from %s, it passes.", is_one ? "that" : "those", what,
                is_one ? "" : "s", isolation->good);
}

gboolean isolator_stop(Isolator *isolator, const char *format, ...) {
  char *why = FORMATTED(format);
  g_free(isolator->isolation->stopped);
  isolator->isolation->stopped = why;
  return FALSE;
}
