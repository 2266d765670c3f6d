#include "explain/flag_experiments.h"

#include "base/list.h"
#include "base/text.h"
#include "probe/flags.h"

#include <string.h>

// Without one of these it would be another compile, not the same one with a setting less.
#define STRUCTURAL                                                                                 \
  FLAGS_PHASE " " FLAGS_ARCH " " FLAGS_INCLUDE_DIR " " FLAGS_HOST_COMPILER                         \
              " -gencode --generate-code -L --library-path -x --x"

typedef struct {
  Experiment *experiment;
  char *setting;
} FlagExperiment;

struct FlagExperiments {
  GPtrArray *removals, *additions, *drivers; // Tweak
};

static void tweak_free(FlagExperiment *trial_flags) {
  g_free(trial_flags->setting);
  g_free(trial_flags);
}

void flag_experiments_free(FlagExperiments *flag_experiments) {
  if (!flag_experiments)
    return;
  g_ptr_array_unref(flag_experiments->removals);
  g_ptr_array_unref(flag_experiments->additions);
  g_ptr_array_unref(flag_experiments->drivers);
  g_free(flag_experiments);
}

static Experiment *add(ExperimentSet *set, GPtrArray *flag_experiments, const char *how,
                       const char *setting) {
  g_autofree char *name = g_strconcat(how, " ", setting, NULL);
  FlagExperiment *trial_flags = g_new0(FlagExperiment, 1);
  *trial_flags = (FlagExperiment){
      experiment_set_add(set, &set->context.question->bad, name, "%s", name), g_strdup(setting)};
  g_ptr_array_add(flag_experiments, trial_flags);
  return trial_flags->experiment;
}

static void leave_each_out(ExperimentSet *set, FlagExperiments *flag_experiments) {
  const Question *question = set->context.question;
  g_autoptr(GPtrArray) groups = flags_groups(question->bad.variant->flags);
  g_autoptr(GPtrArray) done = list_new();
  FOR_EACH (GPtrArray, group, groups) {
    g_autofree char *typed = list_quote(group);
    if (list_has(done, typed) || (question->probe->kind->compiled &&
                                  (flags_group_is(group, STRUCTURAL) ||
                                   text_matches("^([^-]|-l(?!ineinfo))", group->pdata[0]))))
      continue;
    list_add(done, typed);
    GPtrArray *flags = add(set, flag_experiments->removals, "without", typed)->variant.flags;
    g_ptr_array_set_size(flags, 0);
    FOR_EACH (GPtrArray, other, groups) {
      g_autofree char *words = list_quote(other);
      if (strcmp(words, typed) != 0)
        list_extend(flags, other);
    }
  }
}

static void try_common_settings(ExperimentSet *set, FlagExperiments *flag_experiments,
                                gboolean early) {
  static const char *const standards[] = {"c++14", "c++17", "c++20"};
  const Question *question = set->context.question;
  const gboolean cuda = question->probe->language == LANGUAGE_CUDA;
  const GPtrArray *own = question->bad.variant->flags;
  for (int level = 2;
       level >= 0 && !early && experiment_set_assembles(set) && !flags_have(own, FLAGS_DEBUG);
       level--) {
    g_autofree char *flag = g_strdup_printf("%s-O%d", cuda ? "--ptxas-options=" : "", level);
    list_add(add(set, flag_experiments->additions, "with", flag)->variant.flags, flag);
  }
  g_autoptr(GPtrArray) named = flags_values(own, FLAGS_STANDARD);
  for (size_t i = 0; cuda && i < G_N_ELEMENTS(standards); i++) {
    if (!strcmp(standards[i], named->len ? named->pdata[named->len - 1] : "c++17"))
      continue;
    g_autofree char *flag = g_strconcat("-std=", standards[i], NULL);
    GPtrArray *flags = add(set, flag_experiments->additions, "with", flag)->variant.flags;
    flags_remove(flags, FLAGS_STANDARD);
    list_add(flags, flag);
  }
}

static void try_other_drivers(ExperimentSet *set, FlagExperiments *flag_experiments) {
  const ExperimentContext *context = &set->context;
  const char *own = executor_machine(context->runner->executor)->driver;
  if (experiment_set_fails_to_compile(set) || !task_needs_gpu(set->bad->task) ||
      !strcmp(context->question->axis, AXIS_DRIVER))
    return;
  const gboolean here = !set->bad->task->waiting;
  FOR_EACH (Install, compat, catalog_installed(context->catalog, AXIS_DRIVER)) {
    if (here && strcmp(compat->version, own) != 0)
      json_object_set_new(add(set, flag_experiments->drivers, "under driver", compat->version)->at,
                          AXIS_DRIVER, json_text(compat->version));
  }
  if (!flag_experiments->drivers->len)
    experiment_skip(add(set, flag_experiments->drivers, "under", "another driver"), "%s",
                    here ? "none is installed; see `cubisect fetch driver`"
                         : "a pack carries no driver");
}

FlagExperiments *flag_experiments_begin(ExperimentSet *set, gboolean early) {
  FlagExperiments *flag_experiments = g_new0(FlagExperiments, 1);
  *flag_experiments =
      (FlagExperiments){LIST_OF(tweak_free), LIST_OF(tweak_free), LIST_OF(tweak_free)};
  leave_each_out(set, flag_experiments);
  try_common_settings(set, flag_experiments, early);
  try_other_drivers(set, flag_experiments);
  return flag_experiments;
}

// Claims each tweak that passes, and lists it in a member of the explanation. Says if any does.
static gboolean claim_passing(ExperimentSet *set, const GPtrArray *flag_experiments,
                              const char *member, const char *before, const char *after) {
  gboolean any = FALSE;
  FOR_EACH (FlagExperiment, trial_flags, flag_experiments) {
    if (trial_flags->experiment->result != RESULT_PASSES)
      continue;
    any = TRUE;
    experiment_set_claim(set, CITING(trial_flags->experiment, set->bad), "%s%s%s.", before,
                         trial_flags->setting, after);
    json_array_append_new(json_object_get(set->json, member), json_text(trial_flags->setting));
  }
  return any;
}

gboolean flag_experiments_conclude(ExperimentSet *set, const FlagExperiments *flag_experiments) {
  FOR_EACH (FlagExperiment, trial_flags, flag_experiments->drivers)
    if (trial_flags->experiment->result == RESULT_FAILS)
      experiment_set_claim(set, CITING(trial_flags->experiment, set->bad),
                           "It fails under driver %s too.", trial_flags->setting);
  const gboolean driver = claim_passing(set, flag_experiments->drivers, "drivers",
                                        "It follows the driver: the same code passes under ", "");
  claim_passing(set, flag_experiments->removals, "flags", "The failure needs ", "");
  claim_passing(set, flag_experiments->additions, "workarounds", "", " avoids it");
  return driver;
}
