#include "explain/experiment_set.h"

#include "probe/flags.h"

gboolean experiment_set_fails_to_compile(const ExperimentSet *set) {
  return experiment_is(set->bad, RESULT_FAILS) && set->bad->stage == STAGE_COMPILE;
}

gboolean experiment_set_assembles(const ExperimentSet *set) {
  const Probe *probe = set->context.question->probe;
  return probe->kind->compiled && probe->compiler != COMPILER_JIT && !probe->host_language &&
         !g_str_has_prefix(set->bad->task->cell->arch, "compute_");
}

const Install *experiment_set_toolkit(const Experiment *side) {
  return side && side->task ? side->task->spec.toolkit : NULL;
}

Experiment *experiment_set_add(ExperimentSet *set, const Side *side, const char *name,
                               const char *format, ...) {
  g_autofree char *change = FORMATTED(format);
  g_autofree char *where = question_side_name(set->context.question, side);
  g_autofree char *description = g_strconcat(where, *change ? " " : "", change, NULL);
  Experiment *experiment = experiment_new(&set->context, side, name, description);
  experiment->trials = set->trials;
  experiment->build_only = experiment_set_fails_to_compile(set);
  // Steps do not pay where the compile is on trial, since each result is confirmed with plain nvcc.
  experiment->in_steps = set->bad && !experiment->build_only;
  // A compile that still fails settles it. One that still passes does, unless the failure is flaky.
  if (experiment->build_only && side == &set->context.question->bad)
    experiment->like = set->bad;
  else if (experiment->build_only && side == &set->context.question->good && set->is_steady)
    experiment->like = set->good;
  if (experiment->like)
    experiment->trials = 1;
  g_ptr_array_add(set->experiments, experiment);
  return experiment;
}

gboolean experiment_set_repeat_changes(ExperimentSet *set) {
  gboolean is_any = FALSE;
  FOR_EACH (Experiment, experiment, set->experiments) {
    const Result opposite = experiment->like == set->bad ? RESULT_PASSES : RESULT_FAILS;
    if (experiment->like && experiment->result == opposite && experiment->trials < set->trials) {
      experiment->trials = set->trials;
      is_any = TRUE;
    }
  }
  return is_any;
}

Experiment *experiment_set_add_product(ExperimentSet *set, const Side *side, const char *name,
                                       gboolean ptx) {
  Experiment *product =
      experiment_set_add(set, side, name, "compiled only to %s", ptx ? "PTX" : "a cubin");
  Probe *probe = experiment_edit_probe(product);
  GPtrArray *flags = product->variant.flags;
  product->trials = 1;
  product->like = NULL;
  product->build_only = product->is_tool = probe->compile_only = TRUE;
  for (Limit limit = 0; limit < LIMITS; limit++)
    probe->limits[limit] = -1;
  if (!experiment_set_fails_to_compile(set))
    probe->symptom = NULL; // a warning that quotes it would fail the compile
  g_autofree char *target = text_capture("_(\\w+)", set->bad->task->cell->arch, 1);
  if (build_spec_uses_nvcc(probe)) {
    flags_remove(flags, FLAGS_PHASE);
    for (guint i = flags->len; i-- > 0;)
      if (flags_is_input(flags, i))
        g_ptr_array_remove_index(flags, i);
    list_add(flags, ptx ? "-ptx" : "-cubin");
  } else if (ptx && target) {
    flags_remove(flags, FLAGS_ARCH);
    list_addf(flags, "-arch=compute_%s", target);
  }
  return product;
}

void experiment_set_claim(ExperimentSet *set, Experiment *const *cited, const char *format, ...) {
  Claim *claim = STRUCT_NEW(Claim, FORMATTED(format), list_new());
  for (; *cited; cited++) {
    (*cited)->is_tool = FALSE;
    list_add_once(claim->experiments, (*cited)->name);
  }
  g_ptr_array_add(set->explanation->claims, claim);
}

void experiment_set_conclude(ExperimentSet *set, Culprit component, const char *format, ...) {
  g_autofree char *summary = FORMATTED(format);
  set->explanation->component = component;
  trial_set_text(&set->explanation->summary, summary);
}

GPtrArray *experiment_set_files_used(const ExperimentSet *set) {
  GPtrArray *files = list_new();
  const Experiment *const sides[] = {set->good, set->bad};
  for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
    const Task *task = sides[i] ? sides[i]->task : NULL;
    const Trial *trial = task ? task->shown : NULL;
    if (!trial && task && task->built) // it waits for a GPU
      trial = task->built->probe->trial;
    for (size_t n = 0; trial && n < json_array_size(trial->loaded); n++)
      list_add_once(files, json_string_value(json_array_get(trial->loaded, n)));
  }
  return files;
}
