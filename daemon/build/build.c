#include "build/build.h"

#include "base/text.h"
#include "build/diagnose.h"

static void check_limits(Trial *trial, const Probe *probe) {
  for (Limit limit = 0; limit < LIMIT_KERNEL_MS && trial->outcome == OUTCOME_PASS; limit++) {
    const json_t *value = json_object_get(trial->metrics, limit_names[limit]);
    if (probe->limits[limit] < 0)
      continue;
    if (value)
      trial_check_limit(trial, limit_names[limit], json_number_value(value), probe->limits[limit]);
    else
      trial_set_aside(trial, OUTCOME_SKIP, "%s cannot be measured: ptxas compiled no kernel",
                      limit_names[limit]);
  }
}

// A failure that only shows something to be missing here says nothing about the version.
static void check_missing(Trial *trial, const Recipe *recipe, const char *log) {
  g_autofree char *header = diagnose_missing_header(log, recipe->toolkit->includes);
  g_autofree char *symbol = text_capture(
      "undefined reference to "
      ".((?:cu(?:blas|dnn|fft|rand|solver|sparse)?|nvrtc|nvJitLink|nvml|nccl)[A-Z]\\w+)'",
      log, 1);
  // Where the target was our choice, an instruction that it lacks is our doing.
  g_autofree char *newer_target = text_capture("requires \\.target (sm_\\w+)", log, 1);
  // A probe may hunt the removal of a header, where the toolkit has headers at all.
  if (header && !(trial->symptom && recipe->toolkit->includes->len))
    trial_set_aside(trial, OUTCOME_SKIP, "the header %s is not here", header);
  else if (newer_target && !recipe_fixes_arch(recipe->variant) && !trial->symptom)
    trial_set_aside(trial, OUTCOME_SKIP,
                    "the code needs %s, not %s; add --arch, or 'probe.requires'", newer_target,
                    recipe->arch);
  else if (symbol && !trial->symptom)
    trial_set_aside(trial, OUTCOME_SKIP, "no linked library has %s; name its library with -l",
                    symbol);
  else if (text_matches("undefined reference to .main'", log))
    trial_set_aside(trial, OUTCOME_SKIP,
                    "main is not compiled in; define what it needs in "
                    "probe.flags, or add 'probe.stage: compile'");
}

static void judge(Compiled *compiled, const Recipe *recipe) {
  Trial *trial = compiled->trial;
  g_autoptr(GRegex) symptom = symptom_compile(recipe->probe->symptom, NULL);
  // A warning can be the symptom; but not for a probe that runs, whose own messages it may quote.
  g_autofree char *warning =
      symptom && trial->outcome == OUTCOME_PASS && !probe_runs(recipe->probe, recipe->variant)
          ? text_matching_line(symptom, compiled->output)
          : NULL;
  if (warning)
    trial_fail(trial, KIND_COMPILE_ERROR, warning);
  check_limits(trial, recipe->probe);
  // Nor does an unrelated error become the symptom by quoting the line that would print it.
  g_autofree char *unquoted = symptom && probe_runs(recipe->probe, recipe->variant)
                                  ? diagnose_unquoted(compiled->output, recipe->probe->source)
                                  : NULL;
  trial_match_symptom(trial, symptom, unquoted ? unquoted : compiled->output);
  if (trial->kind == KIND_COMPILE_ERROR)
    check_missing(trial, recipe, compiled->output);
}

Built *build_probe(Builder *builder, const Recipe *recipe, Reuse reuse, gboolean retry) {
  Built *built = g_new0(Built, 1);
  Compiled *compiled = built->probe = compile(builder, recipe, FALSE, reuse, retry);
  Trial *trial = compiled->trial;
  const gboolean rejected = trial->outcome == OUTCOME_FAIL;
  judge(compiled, recipe);
  const gboolean to_run =
      trial->outcome == OUTCOME_PASS && probe_runs(recipe->probe, recipe->variant);
  if (to_run || rejected) {
    // A failure seen just now needs a control that was compiled just now.
    g_autoptr(Compiled) control = compile(
        builder, recipe, TRUE, rejected && !compiled->cached ? REUSE_RECENT : REUSE_ANY, retry);
    const Outcome outcome = control->trial->outcome;
    if (outcome != OUTCOME_PASS)
      trial_set_aside(trial, outcome == OUTCOME_ERROR ? OUTCOME_ERROR : OUTCOME_SKIP,
                      "even an empty source fails: %s", control->trial->reason);
    built->control = g_steal_pointer(&control->artifact);
  }
  // The same compile may be set aside today and count tomorrow, when its control works.
  if (!outcome_is_evidence(trial->outcome)) {
    g_autofree char *uid = g_strconcat(trial->uid, "-", outcome_names[trial->outcome], NULL);
    trial_set_text(&trial->uid, uid);
  }
  return built;
}

void built_free(Built *built) {
  if (!built)
    return;
  compiled_free(built->probe);
  g_free(built->control);
  g_free(built);
}
