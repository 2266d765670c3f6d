#include "explain/flag_experiments.h"

#include "catalog/axis.h"
#include "probe/flags.h"

// These flags say what is built, so leaving one out would not be a test of the same code.
#define STRUCTURAL                                                                                 \
  FLAGS_PHASE " " FLAGS_ARCH " " FLAGS_INCLUDE_DIR " " FLAGS_HOST_COMPILER                         \
              " -gencode --generate-code -L --library-path -x --x"

typedef enum { WITHOUT_FLAG, WITH_FLAG, UNDER_DRIVER, WITH_HOST, FOR_TARGET } SettingKind;

// The bad side with one setting changed.
typedef struct {
  SettingKind kind;
  char *setting;
  Experiment *experiment;
  GPtrArray *left_out; // for WITHOUT_FLAG, each option with its value; NULL once it is split
  gboolean is_of_several;
} SettingChange;

static void setting_change_free(SettingChange *change) {
  UNREF_LISTS(change->left_out);
  FREE_ALL(change->setting, change);
}

static Experiment *add(ExperimentSet *set, GPtrArray *changes, SettingKind kind,
                       const char *setting) {
  static const char *const words[] = {"without", "with", "under driver", "with g++", "for"};
  g_autofree char *name = g_strconcat(words[kind], " ", setting, NULL);
  Experiment *experiment = experiment_set_add(set, &set->context.question->bad, name, "%s", name);

  g_ptr_array_add(changes, STRUCT_NEW(SettingChange, .kind = kind, .setting = g_strdup(setting),
                                      .experiment = experiment));
  return experiment;
}

// Leaves out the options from `from` up to `to`.
static void leave_out(ExperimentSet *set, GPtrArray *changes, const GPtrArray *options, guint from,
                      guint to) {
  GPtrArray *left_out = list_new();
  for (guint i = from; i < to; i++)
    list_add(left_out, options->pdata[i]);
  g_autofree char *typed = list_join(left_out, " ");
  GPtrArray *flags = add(set, changes, WITHOUT_FLAG, typed)->variant.flags;
  SettingChange *change = changes->pdata[changes->len - 1];
  change->left_out = left_out;
  change->is_of_several = left_out->len > 1;
  g_autoptr(GPtrArray) groups = flags_groups(flags);
  g_ptr_array_set_size(flags, 0);
  FOR_EACH (GPtrArray, group, groups) {
    g_autofree char *words = list_quote(group);
    if (!list_has(left_out, words))
      list_extend(flags, group);
  }
}

static void leave_out_in_parts(ExperimentSet *set, GPtrArray *changes, const GPtrArray *options,
                               guint most_parts) {
  const guint count = MIN(options->len, most_parts);
  for (guint i = 0; i < count; i++)
    leave_out(set, changes, options, options->len * i / count, options->len * (i + 1) / count);
}

// A compile that still fails without several flags needs none of them, so there is one experiment
// for each core at first. Those that run are made one for each flag, since a pack has no next
// round.
static void leave_flags_out(ExperimentSet *set, GPtrArray *changes) {
  const Question *question = set->context.question;
  g_autoptr(GPtrArray) groups = flags_groups(question->bad.variant->flags);
  g_autoptr(GPtrArray) options = list_new();
  FOR_EACH (GPtrArray, group, groups) {
    g_autofree char *typed = list_quote(group);
    if (!question->probe->kind->compiled ||
        !(flags_group_is(group, STRUCTURAL) ||
          text_matches("^([^-]|-l(?!ineinfo))", group->pdata[0])))
      list_add_once(options, typed);
  }
  leave_out_in_parts(set, changes, options,
                     experiment_set_fails_to_compile(set) ? set->context.runner->threads
                                                          : options->len);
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

// The nearest older and newer major version are tried.
static void try_other_hosts(ExperimentSet *set, GPtrArray *changes) {
  const ExperimentContext *context = &set->context;
  const HostCompiler *own = set->bad->task->spec.host;
  g_autoptr(GPtrArray) files = experiment_set_files_used(set);
  g_autofree char *used = list_join(files, "\n");
  if (!own || !text_matches("/nvcc$", used) ||
      list_has(context->question->probe->uses, AXIS_HOST_COMPILER) ||
      axis_part(context->question->home, AXIS_HOST_COMPILER) == PART_NONE ||
      flags_have(set->bad->variant.flags, FLAGS_HOST_COMPILER))
    return;
  const Install *nearest[2] = {NULL, NULL};
  FOR_EACH (Install, host, catalog_installed(context->catalog, AXIS_HOST_COMPILER)) {
    const gint64 major = g_ascii_strtoll(host->version, NULL, 10);
    if (major < own->gcc_major)
      nearest[0] = host;
    else if (major > own->gcc_major && !nearest[1])
      nearest[1] = host;
  }
  for (size_t i = 0; i < G_N_ELEMENTS(nearest); i++)
    if (nearest[i])
      toolchain_set(add(set, changes, WITH_HOST, nearest[i]->version)->toolchain,
                    AXIS_HOST_COMPILER, nearest[i]);
}

// Code for another target can be compiled here, but not run.
static void try_another_target(ExperimentSet *set, GPtrArray *changes) {
  const ExperimentContext *context = &set->context;
  const Probe *probe = context->question->probe;
  const char *own = set->bad->task->spec.arch;
  if (!experiment_set_fails_to_compile(set) || !g_str_has_prefix(own, "sm_") ||
      probe->language == LANGUAGE_PTX || probe->host_language || list_has(probe->uses, AXIS_ARCH) ||
      axis_part(context->question->home, AXIS_ARCH) == PART_NONE)
    return;
  const char *other = !strcmp(own, "sm_80") ? "sm_90" : "sm_80";
  Experiment *experiment = add(set, changes, FOR_TARGET, other);
  flags_remove(experiment->variant.flags, FLAGS_ARCH " -gencode --generate-code");
  toolchain_set(experiment->toolchain, AXIS_ARCH, catalog_find(context->catalog, AXIS_ARCH, other));
}

GPtrArray *flag_experiments_begin(ExperimentSet *set, gboolean early) {
  GPtrArray *changes = LIST_OF(setting_change_free);
  leave_flags_out(set, changes);
  try_common_settings(set, changes, early);
  try_other_drivers(set, changes);
  try_other_hosts(set, changes);
  try_another_target(set, changes);
  return changes;
}

gboolean flag_experiments_split(ExperimentSet *set, GPtrArray *changes) {
  const guint tried = changes->len;
  for (guint i = 0; i < tried; i++) {
    SettingChange *change = changes->pdata[i];
    if (!change->is_of_several || !change->left_out || change->experiment->result == RESULT_FAILS)
      continue;
    g_autoptr(GPtrArray) options = g_steal_pointer(&change->left_out);
    change->experiment->like = NULL; // no claim rests on it, so it is not repeated
    leave_out_in_parts(set, changes, options, 2 * set->context.runner->threads);
  }
  return changes->len > tried;
}

// Makes a claim for each change of this kind that passes, and adds its setting to `settings`.
static void claim_passing(ExperimentSet *set, const GPtrArray *changes, SettingKind kind,
                          GPtrArray *settings, const char *before, const char *after) {
  FOR_EACH (SettingChange, change, changes) {
    if (change->kind != kind || change->is_of_several ||
        change->experiment->result != RESULT_PASSES)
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

void flag_experiments_qualify(ExperimentSet *set, const GPtrArray *changes) {
  const Explanation *explanation = set->explanation;
  const BuildSpec *bad = &set->bad->task->spec;
  gboolean is_said[FOR_TARGET + 1] = {FALSE};
  FOR_EACH (SettingChange, change, changes) {
    if (change->kind < WITH_HOST || change->experiment->result != RESULT_PASSES ||
        is_said[change->kind])
      continue;
    const gboolean of_host = change->kind == WITH_HOST;
    g_autofree char *finding =
        of_host ? g_strdup_printf(
                      "It depends on the host compiler: it fails with %s, and passes with g++ %s.",
                      bad->host->name, change->setting)
                : g_strdup_printf("It depends on the target: it fails for %s, and compiles for %s.",
                                  bad->arch, change->setting);
    experiment_set_claim(set, CITING(change->experiment, set->bad), "%s", finding);
    // With no version that passes, this is all that is known.
    if (!set->good && explanation->component == CULPRIT_UNKNOWN)
      experiment_set_conclude(set, of_host ? CULPRIT_HOST_COMPILER : CULPRIT_FLAGS, "%s", finding);
    else
      experiment_set_conclude(set, explanation->component, "%s %s", explanation->summary, finding);
    is_said[change->kind] = TRUE;
  }
}
