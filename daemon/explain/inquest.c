#include "explain/inquest.h"

#include "base/list.h"
#include "base/text.h"
#include "probe/flags.h"

gboolean inquest_at_compile(const Inquest *inquest) {
  return experiment_is(inquest->bad, RESULT_FAILS) && inquest->bad->stage == STAGE_COMPILE;
}

gboolean inquest_assembles(const Inquest *inquest) {
  const Probe *probe = inquest->rig.question->probe;
  return probe->form != FORM_SCRIPT && probe->compiler != COMPILER_JIT && !probe->host_language &&
         !g_str_has_prefix(inquest->bad->task->cell->arch, "compute_");
}

const Install *inquest_toolkit(const Experiment *side) {
  return side && side->task ? side->task->recipe.toolkit : NULL;
}

Experiment *inquest_add(Inquest *inquest, const Side *side, const char *name, const char *format,
                        ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *change = g_strdup_vprintf(format, args);
  va_end(args);
  g_autofree char *where = question_side_name(inquest->rig.question, side);
  g_autofree char *description = g_strconcat(where, *change ? " " : "", change, NULL);
  Experiment *experiment = experiment_new(inquest->rig.question, side, name, description);
  experiment->trials = inquest->trials;
  experiment->build_only = inquest_at_compile(inquest);
  g_ptr_array_add(inquest->experiments, experiment);
  return experiment;
}

Experiment *inquest_add_product(Inquest *inquest, const Side *side, const char *name,
                                gboolean ptx) {
  Experiment *product =
      inquest_add(inquest, side, name, "compiled only to %s", ptx ? "PTX" : "a cubin");
  Probe *probe = &product->probe;
  GPtrArray *flags = product->variant.flags;
  product->trials = 1;
  product->build_only = product->is_tool = probe->compile_only = TRUE;
  for (Limit limit = 0; limit < LIMITS; limit++)
    probe->limits[limit] = -1;
  if (!inquest_at_compile(inquest))
    probe->symptom = NULL; // a warning that quotes it would fail the compile
  g_autofree char *target = text_capture("_(\\w+)", inquest->bad->task->cell->arch, 1);
  if (recipe_uses_nvcc(probe)) {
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

void inquest_claim(Inquest *inquest, Experiment *const *cited, const char *format, ...) {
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
      json_object_get(inquest->json, "claims"),
      json_pack("{so so}", "text", json_text(text), "experiments", json_list(names)));
}

void inquest_conclude(Inquest *inquest, const char *component, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *summary = g_strdup_vprintf(format, args);
  va_end(args);
  json_object_update_new(
      inquest->json, json_pack("{ss so}", "component", component, "summary", json_text(summary)));
}
