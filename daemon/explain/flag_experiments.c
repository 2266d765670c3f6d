#include "explain/flag_experiments.h"

#include "probe/flags.h"

// These flags say what is built, so leaving one out would not be a test of the same code.
#define STRUCTURAL                                                                                 \
  FLAGS_PHASE " " FLAGS_ARCH " " FLAGS_INCLUDE_DIR " " FLAGS_HOST_COMPILER                         \
              " -gencode --generate-code -L --library-path -x --x"

typedef enum { WITHOUT_FLAG, WITH_FLAG, UNDER_DRIVER } SettingKind;

// The bad side with one setting changed.
typedef struct {
  SettingKind kind;
  char *setting;
  Experiment *experiment;
} SettingChange;

static void setting_change_free(SettingChange *change) { FREE_ALL(change->setting, change); }

static Experiment *add(ExperimentSet *set, GPtrArray *changes, SettingKind kind,
                       const char *setting) {
  static const char *const words[] = {"without", "with", "under driver"};
  g_autofree char *name = g_strconcat(words[kind], " ", setting, NULL);
  Experiment *experiment = experiment_set_add(set, &set->context.question->bad, name, "%s", name);
  g_ptr_array_add(changes, STRUCT_NEW(SettingChange, kind, g_strdup(setting), experiment));
  return experiment;
}

static void leave_each_out(ExperimentSet *set, GPtrArray *changes) {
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
    GPtrArray *flags = add(set, changes, WITHOUT_FLAG, typed)->variant.flags;
    g_ptr_array_set_size(flags, 0);
    FOR_EACH (GPtrArray, other, groups) {
      g_autofree char *words = list_quote(other);
      if (strcmp(words, typed) != 0)
        list_extend(flags, other);
    }
  }
}

static void try_common_settings(ExperimentSet *set, GPtrArray *changes, gboolean early) {
  static const char *const standards[] = {"c++14", "c++17", "c++20"};
  const Question *question = set->context.question;
  const gboolean cuda = question->probe->language == LANGUAGE_CUDA;
  const GPtrArray *own = question->bad.variant->flags;
  for (int level = 2;
       level >= 0 && !early && experiment_set_assembles(set) && !flags_have(own, FLAGS_DEBUG);
       level--) {
    g_autofree char *flag = g_strdup_printf("%s-O%d", cuda ? "--ptxas-options=" : "", level);
    list_add(add(set, changes, WITH_FLAG, flag)->variant.flags, flag);
  }
  g_autoptr(GPtrArray) named = flags_values(own, FLAGS_STANDARD);
  for (size_t i = 0; cuda && i < G_N_ELEMENTS(standards); i++) {
    if (!strcmp(standards[i], named->len ? named->pdata[named->len - 1] : "c++17"))
      continue;
    g_autofree char *flag = g_strconcat("-std=", standards[i], NULL);
    GPtrArray *flags = add(set, changes, WITH_FLAG, flag)->variant.flags;
    flags_remove(flags, FLAGS_STANDARD);
    list_add(flags, flag);
  }
}

static void try_other_drivers(ExperimentSet *set, GPtrArray *changes) {
  const ExperimentContext *context = &set->context;
  const char *own = executor_machine(context->runner->executor)->driver;
  if (experiment_set_fails_to_compile(set) || !task_needs_gpu(set->bad->task) ||
      !strcmp(context->question->axis, AXIS_DRIVER))
    return;
  const gboolean here = !set->bad->task->waiting;
  const guint before = changes->len;
  FOR_EACH (Install, compat, catalog_installed(context->catalog, AXIS_DRIVER)) {
    if (here && strcmp(compat->version, own) != 0)
      add(set, changes, UNDER_DRIVER, compat->version)->driver = compat->version;
  }
  if (changes->len == before)
    experiment_skip(
        experiment_set_add(set, &context->question->bad, "under another driver",
                           "under another driver"),
        "%s", here ? "none is installed; see `cubisect fetch driver`" : "a pack carries no driver");
}

GPtrArray *flag_experiments_begin(ExperimentSet *set, gboolean early) {
  GPtrArray *changes = LIST_OF(setting_change_free);
  leave_each_out(set, changes);
  try_common_settings(set, changes, early);
  try_other_drivers(set, changes);
  return changes;
}

// Makes a claim for each change of this kind that passes, and adds its setting to `settings`.
static void claim_passing(ExperimentSet *set, const GPtrArray *changes, SettingKind kind,
                          GPtrArray *settings, const char *before, const char *after) {
  FOR_EACH (SettingChange, change, changes) {
    if (change->kind != kind || change->experiment->result != RESULT_PASSES)
      continue;
    experiment_set_claim(set, CITING(change->experiment, set->bad), "%s%s%s.", before,
                         change->setting, after);
    list_add(settings, change->setting);
  }
}

void flag_experiments_conclude(ExperimentSet *set, const GPtrArray *changes) {
  const Explanation *explanation = set->explanation;
  FOR_EACH (SettingChange, change, changes)
    if (change->kind == UNDER_DRIVER && change->experiment->result == RESULT_FAILS)
      experiment_set_claim(set, CITING(change->experiment, set->bad),
                           "It fails under driver %s too.", change->setting);
  claim_passing(set, changes, UNDER_DRIVER, explanation->drivers,
                "It follows the driver: the same code passes under ", "");
  claim_passing(set, changes, WITHOUT_FLAG, explanation->flags, "The failure needs ", "");
  claim_passing(set, changes, WITH_FLAG, explanation->workarounds, "", " avoids it");
}
