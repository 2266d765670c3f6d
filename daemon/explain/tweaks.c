#include "explain/tweaks.h"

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
} Tweak;

struct Tweaks {
  GPtrArray *removals, *additions, *drivers; // Tweak
};

static void tweak_free(Tweak *tweak) {
  g_free(tweak->setting);
  g_free(tweak);
}

void tweaks_free(Tweaks *tweaks) {
  if (!tweaks)
    return;
  g_ptr_array_unref(tweaks->removals);
  g_ptr_array_unref(tweaks->additions);
  g_ptr_array_unref(tweaks->drivers);
  g_free(tweaks);
}

static Experiment *add(Inquest *inquest, GPtrArray *tweaks, const char *how, const char *setting) {
  g_autofree char *name = g_strconcat(how, " ", setting, NULL);
  Tweak *tweak = g_new0(Tweak, 1);
  *tweak = (Tweak){inquest_add(inquest, &inquest->rig.question->bad, name, "%s", name),
                   g_strdup(setting)};
  g_ptr_array_add(tweaks, tweak);
  return tweak->experiment;
}

static void leave_each_out(Inquest *inquest, Tweaks *tweaks) {
  const Question *question = inquest->rig.question;
  g_autoptr(GPtrArray) groups = flags_groups(question->bad.variant->flags);
  g_autoptr(GPtrArray) done = list_new();
  FOR_EACH (GPtrArray, group, groups) {
    g_autofree char *typed = list_quote(group);
    if (list_has(done, typed) || (question->probe->form != FORM_SCRIPT &&
                                  (flags_group_is(group, STRUCTURAL) ||
                                   text_matches("^([^-]|-l(?!ineinfo))", group->pdata[0]))))
      continue;
    list_add(done, typed);
    GPtrArray *flags = add(inquest, tweaks->removals, "without", typed)->variant.flags;
    g_ptr_array_set_size(flags, 0);
    FOR_EACH (GPtrArray, other, groups) {
      g_autofree char *words = list_quote(other);
      if (strcmp(words, typed) != 0)
        list_extend(flags, other);
    }
  }
}

static void try_common_settings(Inquest *inquest, Tweaks *tweaks, gboolean early) {
  static const char *const standards[] = {"c++14", "c++17", "c++20"};
  const Question *question = inquest->rig.question;
  const gboolean cuda = question->probe->language == LANGUAGE_CUDA;
  const GPtrArray *own = question->bad.variant->flags;
  for (int level = 2;
       level >= 0 && !early && inquest_assembles(inquest) && !flags_have(own, FLAGS_DEBUG);
       level--) {
    g_autofree char *flag = g_strdup_printf("%s-O%d", cuda ? "--ptxas-options=" : "", level);
    list_add(add(inquest, tweaks->additions, "with", flag)->variant.flags, flag);
  }
  g_autoptr(GPtrArray) named = flags_values(own, FLAGS_STANDARD);
  for (size_t i = 0; cuda && i < G_N_ELEMENTS(standards); i++) {
    if (!strcmp(standards[i], named->len ? named->pdata[named->len - 1] : "c++17"))
      continue;
    g_autofree char *flag = g_strconcat("-std=", standards[i], NULL);
    GPtrArray *flags = add(inquest, tweaks->additions, "with", flag)->variant.flags;
    flags_remove(flags, FLAGS_STANDARD);
    list_add(flags, flag);
  }
}

static void try_other_drivers(Inquest *inquest, Tweaks *tweaks) {
  const Rig *rig = &inquest->rig;
  const char *own = executor_machine(rig->bench->executor)->driver;
  if (inquest_at_compile(inquest) || !task_needs_gpu(inquest->bad->task) ||
      !strcmp(rig->question->axis, AXIS_DRIVER))
    return;
  const gboolean here = !inquest->bad->task->waiting;
  FOR_EACH (Install, set, catalog_installed(rig->catalog, AXIS_DRIVER)) {
    if (here && strcmp(set->version, own) != 0)
      json_object_set_new(add(inquest, tweaks->drivers, "under driver", set->version)->at,
                          AXIS_DRIVER, json_text(set->version));
  }
  if (!tweaks->drivers->len)
    experiment_excuse(add(inquest, tweaks->drivers, "under", "another driver"), "%s",
                      here ? "none is installed; see `cubisect fetch driver`"
                           : "a pack carries no driver");
}

Tweaks *tweaks_begin(Inquest *inquest, gboolean early) {
  Tweaks *tweaks = g_new0(Tweaks, 1);
  *tweaks = (Tweaks){LIST_OF(tweak_free), LIST_OF(tweak_free), LIST_OF(tweak_free)};
  leave_each_out(inquest, tweaks);
  try_common_settings(inquest, tweaks, early);
  try_other_drivers(inquest, tweaks);
  return tweaks;
}

// Claims each tweak that passes, and lists it in a member of the explanation. Says if any does.
static gboolean claim_passing(Inquest *inquest, const GPtrArray *tweaks, const char *member,
                              const char *before, const char *after) {
  gboolean any = FALSE;
  FOR_EACH (Tweak, tweak, tweaks) {
    if (tweak->experiment->result != RESULT_PASSES)
      continue;
    any = TRUE;
    inquest_claim(inquest, CITING(tweak->experiment, inquest->bad), "%s%s%s.", before,
                  tweak->setting, after);
    json_array_append_new(json_object_get(inquest->json, member), json_text(tweak->setting));
  }
  return any;
}

gboolean tweaks_conclude(Inquest *inquest, const Tweaks *tweaks) {
  FOR_EACH (Tweak, tweak, tweaks->drivers)
    if (tweak->experiment->result == RESULT_FAILS)
      inquest_claim(inquest, CITING(tweak->experiment, inquest->bad),
                    "It fails under driver %s too.", tweak->setting);
  const gboolean driver = claim_passing(inquest, tweaks->drivers, "drivers",
                                        "It follows the driver: the same code passes under ", "");
  claim_passing(inquest, tweaks->removals, "flags", "The failure needs ", "");
  claim_passing(inquest, tweaks->additions, "workarounds", "", " avoids it");
  return driver;
}
