#include "explain/crossing.h"

#include "base/list.h"
#include "base/text.h"
#include "explain/builtin_headers.h"
#include "explain/parts.h"
#include "probe/flags.h"

const SwapKind swap_kinds[SWAPS] = {
    [SWAP_CCCL] = {"cccl", "headers", "the CCCL headers", PART_CCCL},
    [SWAP_HEADERS] = {"headers", "headers", "the toolkit's headers", PARTS_HEADERS},
    [SWAP_BUILTIN] = {"builtin-header", "headers", "the built-in runtime header", 0},
    [SWAP_PTXAS] = {"ptxas", "ptxas", "the ptxas", PART_PTXAS},
    [SWAP_NVLINK] = {"nvlink", "nvlink", "the nvlink", PART_NVLINK},
    [SWAP_FATBINARY] = {"fatbinary", "fatbinary", "the fatbinary", PART_FATBINARY},
    [SWAP_LIBRARIES] = {"libraries", "libraries", "the runtime libraries", PART_LIBRARIES},
    [SWAP_FRONT_END] = {"front-end", "front-end", "the front end", 0},
};

gboolean crossing_reads(const Inquest *inquest, Swap headers) {
  const Question *question = inquest->rig.question;
  const Probe *probe = question->probe;
  const gboolean includes =
      probe->files->len > 1 ||
      text_matches("#\\s*include\\b(?!\\s*[<\"]cubisect\\.h)|__has_include", probe->source) ||
      flags_have(question->bad.variant->flags, FLAGS_INCLUDE_FILE);
  if (headers == SWAP_CCCL)
    return includes && !json_object_get(question->held, AXIS_CCCL);
  return includes || recipe_uses_nvcc(probe); // nvcc includes cuda_runtime.h by itself
}

static Experiment *add_swap(Inquest *inquest, Swap swap, gboolean onto_good) {
  const Question *question = inquest->rig.question;
  const SwapKind *kind = &swap_kinds[swap];
  const Install *own = inquest_toolkit(onto_good ? inquest->good : inquest->bad);
  const Install *donor = inquest_toolkit(onto_good ? inquest->bad : inquest->good);
  g_autofree char *name = g_strconcat(onto_good ? "bad-" : "good-", kind->name, NULL);
  Experiment *experiment = inquest_add(inquest, onto_good ? &question->good : &question->bad, name,
                                       "with %s of %s", kind->words, donor->version);
  if (swap == SWAP_BUILTIN) {
    builtin_headers_replace(experiment, question->home, own, donor);
  } else if (swap == SWAP_FRONT_END) {
    // The front end cannot leave its nvcc, so all the other parts go to it.
    json_object_set_new(experiment->at, AXIS_TOOLKIT, json_text(donor->version));
    experiment_mix(experiment, question->home, donor, own,
                   PARTS_HEADERS | PARTS_TOOLS | PART_LIBRARIES);
  } else {
    experiment_mix(experiment, question->home, own, donor, kind->parts);
  }
  return experiment;
}

Crossing crossing_of_part(Inquest *inquest, Swap swap) {
  Crossing crossing = {.good = inquest->good, .bad = inquest->bad};
  crossing.bad_part = add_swap(inquest, swap, TRUE);
  crossing.good_part = add_swap(inquest, swap, FALSE);
  return crossing;
}

Crossing crossing_of_rest(const Crossing *crossing) {
  return (Crossing){.good = crossing->good,
                    .bad = crossing->bad,
                    .bad_part = crossing->good_part,
                    .good_part = crossing->bad_part};
}

static gboolean tell_apart(const Experiment *passing, const Experiment *failing) {
  return experiment_is(passing, RESULT_PASSES) && experiment_is(failing, RESULT_FAILS);
}

void crossing_pair(const Crossing *crossing, Experiment **passing, Experiment **failing) {
  const gboolean brings = tell_apart(crossing->good, crossing->bad_part);
  *passing = brings ? crossing->good : crossing->good_part;
  *failing = brings ? crossing->bad_part : crossing->bad;
}

static gboolean claim_if_apart(Inquest *inquest, Experiment *passing, Experiment *failing,
                               const char *conclusion) {
  if (!tell_apart(passing, failing))
    return FALSE;
  inquest_claim(inquest, CITING(passing, failing), "%s: %s passes, and %s fails.", conclusion,
                passing->description, failing->description);
  return TRUE;
}

// Each swap differs from one side in the part and from the other in the rest. Whichever side it
// disagrees with shows which of the two matters.
Sway crossing_conclude(Inquest *inquest, const Crossing *crossing, Swap swap) {
  if (!crossing->bad)
    return SWAY_NONE;
  g_autofree char *part = g_strdup_printf("It follows %s", swap_kinds[swap].words);
  g_autofree char *rest = g_strdup_printf("It is not %s alone", swap_kinds[swap].words);
  // With nothing else to hold, the two sides are themselves the swap.
  if (crossing->bad_part == crossing->bad)
    return claim_if_apart(inquest, crossing->good, crossing->bad, part) ? SWAY_FOLLOWS
                                                                        : SWAY_UNKNOWN;
  int follows = claim_if_apart(inquest, crossing->good, crossing->bad_part, part);
  follows += claim_if_apart(inquest, crossing->good_part, crossing->bad, part);
  int stays = claim_if_apart(inquest, crossing->bad_part, crossing->bad, rest);
  stays += claim_if_apart(inquest, crossing->good, crossing->good_part, rest);
  if (follows)
    return stays ? SWAY_JOINT : SWAY_FOLLOWS;
  return stays ? SWAY_STAYS : SWAY_UNKNOWN;
}
