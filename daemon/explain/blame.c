#include "explain/blame.h"

#include "base/list.h"
#include "explain/parts.h"
#include "explain/stage.h"
#include "probe/flags.h"

#include <string.h>

#define FLAGS_DEVICE_LINK                                                                          \
  "-rdc --relocatable-device-code -dlink --device-link " FLAGS_LTO

static gboolean fails_in(const Blame *blame, const char *stage) {
  return !g_strcmp0(blame->stage, stage);
}

static void add_nvcc_swaps(Inquest *inquest, Blame *blame) {
  const Question *question = inquest->rig.question;
  const Variant *variant = question->bad.variant;
  const gboolean links =
      question->probe->form == FORM_PROGRAM && probe_runs(question->probe, variant);
  const gboolean used[SWAPS] = {[SWAP_PTXAS] = inquest_assembles(inquest),
                                [SWAP_NVLINK] =
                                    fails_in(blame, "nvlink") ||
                                    (links && flags_have(variant->flags, FLAGS_DEVICE_LINK)),
                                [SWAP_FATBINARY] = fails_in(blame, "fatbinary"),
                                [SWAP_LIBRARIES] = links || fails_in(blame, "linker"),
                                [SWAP_FRONT_END] = TRUE};
  for (Swap swap = 0; swap < SWAPS; swap++)
    if (used[swap])
      blame->crossings[swap] = crossing_of_part(inquest, swap);
}

void blame_add_swaps(Inquest *inquest, Blame *blame) {
  Crossing *crossings = blame->crossings;
  const gboolean nvrtc = recipe_uses_nvrtc(inquest->rig.question->probe);
  if (fails_in(blame, "options"))
    return;
  for (Swap swap = SWAP_CCCL; swap <= SWAP_HEADERS; swap++)
    if (crossing_reads(inquest, swap))
      crossings[swap] = crossing_of_part(inquest, swap);
  if (nvrtc)
    crossings[SWAP_BUILTIN] = crossing_of_part(inquest, SWAP_BUILTIN);
  if (fails_in(blame, "nvrtc"))
    blame->builtin = builtin_headers_begin(inquest);
  if (stage_is_early(blame->stage) || (nvrtc && !inquest_assembles(inquest))) {
    // Only the headers and the front end take part, so to hold the one is to swap the other.
    const Crossing nothing_swapped = {.good = inquest->good,
                                      .bad = inquest->bad,
                                      .bad_part = inquest->good,
                                      .good_part = inquest->bad};
    crossings[SWAP_FRONT_END] =
        crossing_of_rest(crossings[SWAP_HEADERS].bad ? &crossings[SWAP_HEADERS] : &nothing_swapped);
  } else if (nvrtc) {
    crossings[SWAP_PTXAS] = frozen_cross(inquest, &blame->frozen);
    crossings[SWAP_FRONT_END] =
        frozen_cross_front_end(inquest, &blame->frozen, &crossings[SWAP_PTXAS]);
  } else {
    add_nvcc_swaps(inquest, blame);
  }
}

void blame_read_swaps(Inquest *inquest, Blame *blame) {
  for (Swap swap = 0; swap < SWAPS; swap++) {
    // NVRTC's front end takes its built-in header along, so that swap would only say the same
    // again.
    if (swap != SWAP_FRONT_END || blame->sways[SWAP_BUILTIN] != SWAY_FOLLOWS)
      blame->sways[swap] = crossing_conclude(inquest, &blame->crossings[swap], swap);
  }
  if (blame->crossings[SWAP_PTXAS].bad)
    frozen_claim_width(inquest, &blame->frozen, &blame->crossings[SWAP_PTXAS]);
  if (blame->sways[SWAP_FRONT_END] == SWAY_FOLLOWS)
    blame->builtin_suspect = builtin_headers_conclude(inquest, &blame->builtin) ||
                             blame->sways[SWAP_BUILTIN] == SWAY_UNKNOWN;
}

// Sets of swaps are bit sets.
static guint bit(Swap swap) { return 1U << swap; }

// CCCL is among the toolkit's headers, so only the one of the two that says more is counted.
static guint swaps_with(const Blame *blame, Sway sway) {
  const Sway of_headers = blame->sways[SWAP_HEADERS], of_cccl = blame->sways[SWAP_CCCL];
  const gboolean by_cccl =
      of_cccl == SWAY_FOLLOWS || (of_cccl == SWAY_JOINT && of_headers != SWAY_FOLLOWS);
  guint swaps = 0;
  for (Swap swap = 0; swap < SWAPS; swap++)
    if (blame->sways[swap] == sway)
      swaps |= bit(swap);
  return swaps & ~bit(by_cccl ? SWAP_HEADERS : SWAP_CCCL);
}

static void cannot_tell(Inquest *inquest, const Blame *blame, const char *why, guint suspects) {
  g_autoptr(GPtrArray) components = list_new();
  g_autoptr(GPtrArray) words = list_new();
  for (Swap swap = 0; swap < SWAPS; swap++) {
    if (suspects & bit(swap)) {
      list_add_once(components, swap_kinds[swap].component);
      list_add(words, swap_kinds[swap].words);
    }
  }
  if (fails_in(blame, "linker")) {
    list_add(components, "linker");
    list_add(words, stage_words(blame->stage));
  }
  g_autofree char *listed = list_join(words, ", ");
  json_object_set_new(inquest->json, "suspects", json_list(components));
  inquest_conclude(inquest, "unknown", "Cannot tell: %s. Suspects: %s.", why, listed);
}

static void name_front_end(Inquest *inquest, const Blame *blame) {
  if (blame->builtin_suspect) {
    cannot_tell(inquest, blame,
                "NVRTC's front end could not be swapped apart from the declarations built into it",
                bit(SWAP_BUILTIN) | bit(SWAP_FRONT_END));
  } else if (stage_is_after_ptxas(blame->stage)) {
    // Code that every earlier tool took may be valid, and so the tool that failed is not cleared.
    guint suspects = bit(SWAP_FRONT_END);
    for (Swap swap = 0; swap < SWAPS; swap++)
      if (fails_in(blame, swap_kinds[swap].name))
        suspects |= bit(swap);
    g_autofree char *why = g_strdup_printf("%s fails, but only on the code of one side's compiler",
                                           stage_words(blame->stage));
    cannot_tell(inquest, blame, why, suspects);
  } else if (fails_in(blame, "host-compiler") && !inquest->rig.question->probe->host_language) {
    inquest_conclude(inquest, "front-end",
                     "The behaviour changed in the host code that nvcc generates.");
  } else {
    inquest_conclude(
        inquest, "front-end", "The behaviour changed in the front end.%s",
        stage_is_early(blame->stage)
            ? ""
            : " Its PTX may still be valid, and only expose a fault in what takes it from there.");
  }
}

static void name_part(Inquest *inquest, const Blame *blame, Swap swap) {
  const SwapKind *kind = &swap_kinds[swap];
  const gboolean is_tool = (kind->parts & PARTS_TOOLS) != 0;
  const gboolean outside_cccl = swap == SWAP_HEADERS && blame->sways[SWAP_CCCL] == SWAY_STAYS;
  if (!strcmp(kind->component, "headers"))
    json_object_set_new(inquest->json, "headers",
                        json_string(swap == SWAP_CCCL ? "cccl" : "toolkit"));
  inquest_conclude(inquest, kind->component, "The behaviour changed in %s%s.",
                   is_tool ? kind->name : kind->words, outside_cccl ? ", not in CCCL alone" : "");
}

void blame_conclude(Inquest *inquest, const Blame *blame) {
  const guint followed = swaps_with(blame, SWAY_FOLLOWS);
  const guint involved = followed | swaps_with(blame, SWAY_JOINT);
  const guint untested = swaps_with(blame, SWAY_UNKNOWN);
  const Swap first = followed ? (Swap)g_bit_nth_lsf(followed, -1) : SWAPS;
  if (fails_in(blame, "options"))
    inquest_conclude(inquest, "flags", "The compiler itself rejects the flags: %s",
                     inquest->bad->reason);
  else if (involved == bit(first) && first == SWAP_FRONT_END)
    name_front_end(inquest, blame);
  else if (involved == bit(first))
    name_part(inquest, blame, first);
  else if (involved)
    cannot_tell(inquest, blame, "more than one part matters", involved | untested);
  else if (untested)
    cannot_tell(inquest, blame, "some parts could not be swapped", untested);
  else
    cannot_tell(inquest, blame, "no part moves the failure by itself",
                swaps_with(blame, SWAY_STAYS));
}
