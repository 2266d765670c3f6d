#include "explain/library_swap.h"

typedef struct {
  const Component *library;
  ComponentSwap swap;
} LibrarySwap;

static const Component *library_of(const char *path) {
  const char *include = g_strrstr(path, "/include/");
  const Component *component =
      include ? component_of_header(include + strlen("/include/")) : component_of_file(path);
  return component && component->links ? component : NULL;
}

static Experiment *add_swap(ExperimentSet *set, gboolean onto_good, const Install *donated) {
  const Question *question = set->context.question;
  const Component *library = donated->library;
  g_autofree char *name = g_strconcat(onto_good ? "bad-" : "good-", library->packages.id, NULL);
  Experiment *experiment = experiment_set_add(set, onto_good ? &question->good : &question->bad,
                                              name, "with %s %s", library->name, donated->version);
  toolchain_set(experiment->toolchain, library->packages.id, donated);
  return experiment;
}

GPtrArray *library_swaps_begin(ExperimentSet *set) {
  GPtrArray *swaps = LIST_OF(g_free);
  Supplier *supplier = builder_supplier(set->context.runner->builder);
  // What a kernel probe loads of NVRTC is its compiler, and has experiments of its own.
  g_autoptr(GPtrArray) files = build_spec_uses_nvrtc(set->context.question->probe)
                                   ? list_new()
                                   : experiment_set_files_used(set);
  g_autoptr(GPtrArray) seen = g_ptr_array_new();
  FOR_EACH (char, path, files) {
    const Component *library = library_of(path);
    if (!library || g_ptr_array_find(seen, library, NULL) ||
        json_object_get(set->context.question->conditions, library->packages.id))
      continue;
    g_ptr_array_add(seen, (gpointer)library);
    const Install *good =
        supplier_library(supplier, experiment_set_toolkit(set->good), library, NULL);
    const Install *bad =
        supplier_library(supplier, experiment_set_toolkit(set->bad), library, NULL);
    if (!good || !bad || !strcmp(good->build, bad->build))
      continue;
    LibrarySwap *added = STRUCT_NEW(LibrarySwap, library, {.good = set->good, .bad = set->bad});
    added->swap.bad_part = add_swap(set, TRUE, bad);
    added->swap.good_part = add_swap(set, FALSE, good);
    g_ptr_array_add(swaps, added);
  }
  return swaps;
}

gboolean library_swaps_move_failure(const GPtrArray *swaps) {
  FOR_EACH (LibrarySwap, each, swaps)
    if (experiment_is(each->swap.bad_part, RESULT_FAILS) &&
        experiment_is(each->swap.good_part, RESULT_PASSES))
      return TRUE;
  return FALSE;
}

void library_swaps_name(ExperimentSet *set, const Component *library) {
  trial_set_text(&set->explanation->library, library->packages.id);
  experiment_set_conclude(set, CULPRIT_LIBRARIES, "The behaviour changed in %s.", library->name);
}

gboolean library_swaps_conclude(ExperimentSet *set, const GPtrArray *swaps) {
  g_autoptr(GPtrArray) involved = list_new();
  const Component *followed = NULL;
  FOR_EACH (LibrarySwap, each, swaps) {
    const SwapResult result = component_swap_conclude(set, &each->swap, each->library->name);
    if (result == SWAP_RESULT_FOLLOWS)
      followed = each->library;
    if (result == SWAP_RESULT_FOLLOWS || result == SWAP_RESULT_JOINT)
      list_add(involved, each->library->name);
  }
  g_autofree char *names = list_join(involved, ", ");
  if (followed && involved->len == 1) {
    library_swaps_name(set, followed);
  } else if (involved->len) {
    set->explanation->suspects = 1U << CULPRIT_LIBRARIES;
    experiment_set_conclude(set, CULPRIT_UNKNOWN,
                            "Cannot tell: more than one part matters, and among them %s.", names);
  }
  return involved->len > 0;
}
