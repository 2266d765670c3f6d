#include "explain/explanation.h"

#include "base/list.h"
#include "base/text.h"
#include "probe/flags.h"

gboolean explanation_at_compile(const Explanation *explaining) {
  return experiment_is(explaining->bad, RESULT_FAILS) && explaining->bad->stage == STAGE_COMPILE;
}

gboolean explanation_assembles(const Explanation *explaining) {
  const Probe *probe = explaining->context.question->probe;
  return probe->kind->compiled && probe->compiler != COMPILER_JIT && !probe->host_language &&
         !g_str_has_prefix(explaining->bad->task->cell->arch, "compute_");
}

const Install *explanation_toolkit(const Experiment *side) {
  return side && side->task ? side->task->spec.toolkit : NULL;
}

Experiment *explanation_add(Explanation *explaining, const Side *side, const char *name,
                            const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *change = g_strdup_vprintf(format, args);
  va_end(args);
  g_autofree char *where = question_side_name(explaining->context.question, side);
  g_autofree char *description = g_strconcat(where, *change ? " " : "", change, NULL);
  Experiment *experiment = experiment_new(explaining->context.question, side, name, description);
  experiment->trials = explaining->trials;
  experiment->build_only = explanation_at_compile(explaining);
  g_ptr_array_add(explaining->experiments, experiment);
  return experiment;
}

Experiment *explanation_add_product(Explanation *explaining, const Side *side, const char *name,
                                    gboolean ptx) {
  Experiment *product =
      explanation_add(explaining, side, name, "compiled only to %s", ptx ? "PTX" : "a cubin");
  Probe *probe = &product->probe;
  GPtrArray *flags = product->variant.flags;
  product->trials = 1;
  product->build_only = product->is_tool = probe->compile_only = TRUE;
  for (Limit limit = 0; limit < LIMITS; limit++)
    probe->limits[limit] = -1;
  if (!explanation_at_compile(explaining))
    probe->symptom = NULL; // a warning that quotes it would fail the compile
  g_autofree char *target = text_capture("_(\\w+)", explaining->bad->task->cell->arch, 1);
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

void explanation_claim(Explanation *explaining, Experiment *const *cited, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *text = g_strdup_vprintf(format, args);
  va_end(args);
  g_autoptr(GPtrArray) names = list_new();
  for (; *cited; cited++) {
    (*cited)->is_tool = FALSE;
    list_add_once(names, (*cited)->name);
  }
  json_array_append_new(
      json_object_get(explaining->json, "claims"),
      json_pack("{so so}", "text", json_text(text), "experiments", json_list(names)));
}

void explanation_conclude(Explanation *explaining, const char *component, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *summary = g_strdup_vprintf(format, args);
  va_end(args);
  json_object_update_new(explaining->json, json_pack("{ss so}", "component", component, "summary",
                                                     json_text(summary)));
}
