#include "explain/component_swap.h"

#include "explain/builtin_headers.h"
#include "probe/flags.h"

const SwapKind swap_kinds[SWAPS] = {
    [SWAP_CCCL] = {"cccl", "the CCCL headers", CULPRIT_HEADERS, ROLES_OF(ROLE_CCCL)},
    [SWAP_HEADERS] = {"headers", "the toolkit's headers", CULPRIT_HEADERS, ROLES_HEADERS},
    [SWAP_BUILTIN] = {"builtin-header", "the built-in runtime header", CULPRIT_HEADERS, 0},
    [SWAP_PTXAS] = {"ptxas", "the ptxas", CULPRIT_PTXAS, ROLES_OF(ROLE_PTXAS)},
    [SWAP_NVLINK] = {"nvlink", "the nvlink", CULPRIT_NVLINK, ROLES_OF(ROLE_NVLINK)},
    [SWAP_FATBINARY] = {"fatbinary", "the fatbinary", CULPRIT_FATBINARY, ROLES_OF(ROLE_FATBINARY)},
    [SWAP_LIBRARIES] = {"libraries", "the runtime libraries", CULPRIT_LIBRARIES,
                        ROLES_OF(ROLE_LIBRARIES)},
    [SWAP_FRONT_END] = {"front-end", "the front end", CULPRIT_FRONT_END, ROLES_OF(ROLE_FRONT_END)},
};

gboolean component_swap_reads(const ExperimentSet *set, Swap headers) {
  const Question *question = set->context.question;
  const Probe *probe = question->probe;
  const gboolean includes =
      probe->files->len > 1 ||
      text_matches("#\\s*include\\b(?!\\s*[<\"]cubisect\\.h)|__has_include", probe->source) ||
      flags_have(question->bad.variant->flags, FLAGS_INCLUDE_FILE);
  if (headers == SWAP_CCCL)
    return includes && !json_object_get(question->conditions, AXIS_CCCL);
  return includes || build_spec_uses_nvcc(probe); // nvcc includes cuda_runtime.h by itself
}

static Experiment *add_swap(ExperimentSet *set, Swap swap, gboolean onto_good) {
  const Question *question = set->context.question;
  const SwapKind *kind = &swap_kinds[swap];
  const Install *own = experiment_set_toolkit(onto_good ? set->good : set->bad);
  const Install *donor = experiment_set_toolkit(onto_good ? set->bad : set->good);
  g_autofree char *name = g_strconcat(onto_good ? "bad-" : "good-", kind->name, NULL);
  Experiment *experiment = experiment_set_add(set, onto_good ? &question->good : &question->bad,
                                              name, "with %s of %s", kind->words, donor->version);
  if (swap == SWAP_BUILTIN)
    builtin_headers_replace(experiment, question->home, own, donor);
  else
    toolchain_replace(experiment->toolchain, kind->roles, donor);
  return experiment;
}

ComponentSwap component_swap_of_part(ExperimentSet *set, Swap swap) {
  ComponentSwap swapped = {.good = set->good, .bad = set->bad};
  swapped.bad_part = add_swap(set, swap, TRUE);
  swapped.good_part = add_swap(set, swap, FALSE);
  return swapped;
}

ComponentSwap component_swap_of_rest(const ComponentSwap *swapped) {
  return (ComponentSwap){.good = swapped->good,
                         .bad = swapped->bad,
                         .bad_part = swapped->good_part,
                         .good_part = swapped->bad_part};
}

static gboolean tell_apart(const Experiment *passing, const Experiment *failing) {
  return experiment_is(passing, RESULT_PASSES) && experiment_is(failing, RESULT_FAILS);
}

void component_swap_pair(const ComponentSwap *swapped, Experiment **passing, Experiment **failing) {
  const gboolean breaks_good_side = tell_apart(swapped->good, swapped->bad_part);
  *passing = breaks_good_side ? swapped->good : swapped->good_part;
  *failing = breaks_good_side ? swapped->bad_part : swapped->bad;
}

static gboolean claim_if_apart(ExperimentSet *set, Experiment *passing, Experiment *failing,
                               const char *conclusion) {
  if (!tell_apart(passing, failing))
    return FALSE;
  experiment_set_claim(set, CITING(passing, failing), "%s: %s passes, and %s fails.", conclusion,
                       passing->description, failing->description);
  return TRUE;
}

// Each swap differs from one side in the part and from the other in the rest. Whichever side it
// disagrees with shows which of the two matters.
SwapResult component_swap_conclude(ExperimentSet *set, const ComponentSwap *swapped,
                                   const char *words) {
  if (!swapped->bad)
    return SWAP_RESULT_NONE;
  g_autofree char *part = g_strdup_printf("It follows %s", words);
  g_autofree char *rest = g_strdup_printf("It is not %s alone", words);
  // When no other part is involved, the two sides differ only in this one.
  if (swapped->bad_part == swapped->bad)
    return claim_if_apart(set, swapped->good, swapped->bad, part) ? SWAP_RESULT_FOLLOWS
                                                                  : SWAP_RESULT_UNKNOWN;
  int follows = claim_if_apart(set, swapped->good, swapped->bad_part, part);
  follows += claim_if_apart(set, swapped->good_part, swapped->bad, part);
  int stays = claim_if_apart(set, swapped->bad_part, swapped->bad, rest);
  stays += claim_if_apart(set, swapped->good, swapped->good_part, rest);
  if (follows)
    return stays ? SWAP_RESULT_JOINT : SWAP_RESULT_FOLLOWS;
  return stays ? SWAP_RESULT_STAYS : SWAP_RESULT_UNKNOWN;
}
