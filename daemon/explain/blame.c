#include "explain/blame.h"

#include "build/mixed_toolkit.h"
#include "explain/failing_step.h"
#include "probe/flags.h"

#define FLAGS_DEVICE_LINK "-rdc --relocatable-device-code -dlink --device-link " FLAGS_LTO

static void add_nvcc_swaps(ExperimentSet *set, Blame *blame) {
  const Question *question = set->context.question;
  const Variant *variant = question->bad.variant;
  const gboolean links = question->probe->kind->linked && probe_runs(question->probe, variant);
  const gboolean used[SWAPS] = {[SWAP_PTXAS] = experiment_set_assembles(set),
                                [SWAP_NVLINK] =
                                    blame->stage == COMPILE_STAGE_NVLINK ||
                                    (links && flags_have(variant->flags, FLAGS_DEVICE_LINK)),
                                [SWAP_FATBINARY] = blame->stage == COMPILE_STAGE_FATBINARY,
                                [SWAP_LIBRARIES] = links || blame->stage == COMPILE_STAGE_LINKER,
                                [SWAP_FRONT_END] = TRUE};
  for (Swap swap = 0; swap < SWAPS; swap++)
    if (used[swap])
      blame->swaps[swap] = component_swap_of_part(set, swap);
}

// CCCL is among the headers, so its own swap can wait for theirs where no pack is involved.
static void add_cccl_swap(ExperimentSet *set, Blame *blame) {
  blame->has_postponed_cccl = experiment_set_fails_to_compile(set);
  if (!blame->has_postponed_cccl)
    blame->swaps[SWAP_CCCL] = component_swap_of_part(set, SWAP_CCCL);
}

// Each swap is a whole build, so only the parts that the command was seen to use are swapped.
static void add_command_swaps(ExperimentSet *set, Blame *blame) {
  ComponentSwap *swaps = blame->swaps;
  g_autoptr(GPtrArray) files = experiment_set_files_used(set);
  g_autofree char *used = list_join(files, "\n");
  const gboolean compiles = text_matches("/nvcc$", used);
  const gboolean is_early = experiment_set_fails_to_compile(set) && set->bad->kind != KIND_SLOWER &&
                            !text_matches("ptxas|nvlink|undefined reference", set->bad->reason);
  if (compiles &&
      text_matches("/(cub/version\\.cuh|thrust/version\\.h|cuda/std/type_traits)$", used))
    add_cccl_swap(set, blame);
  if (compiles)
    swaps[SWAP_HEADERS] = component_swap_of_part(set, SWAP_HEADERS);
  if (!is_early && text_matches("/ptxas$", used))
    swaps[SWAP_PTXAS] = component_swap_of_part(set, SWAP_PTXAS);
  if (!is_early && experiment_set_toolkit(set->bad)->ptxas && strstr(used, "/libcudart"))
    swaps[SWAP_LIBRARIES] = component_swap_of_part(set, SWAP_LIBRARIES);
  if (compiles)
    swaps[SWAP_FRONT_END] = is_early ? component_swap_of_rest(&swaps[SWAP_HEADERS])
                                     : component_swap_of_part(set, SWAP_FRONT_END);
}

gboolean blame_add_postponed_swap(ExperimentSet *set, Blame *blame) {
  const ComponentSwap *headers = &blame->swaps[SWAP_HEADERS];
  if (!blame->has_postponed_cccl || (experiment_is(headers->bad_part, RESULT_PASSES) &&
                                     experiment_is(headers->good_part, RESULT_FAILS)))
    return FALSE;
  blame->has_postponed_cccl = FALSE;
  blame->swaps[SWAP_CCCL] = component_swap_of_part(set, SWAP_CCCL);
  return TRUE;
}

void blame_add_swaps(ExperimentSet *set, Blame *blame) {
  if (!set->context.question->probe->kind->compiled) {
    add_command_swaps(set, blame);
    return;
  }
  ComponentSwap *swaps = blame->swaps;
  const gboolean nvrtc = build_spec_uses_nvrtc(set->context.question->probe);
  if (blame->stage == COMPILE_STAGE_OPTIONS)
    return;
  if (component_swap_reads(set, SWAP_CCCL))
    add_cccl_swap(set, blame);
  if (component_swap_reads(set, SWAP_HEADERS))
    swaps[SWAP_HEADERS] = component_swap_of_part(set, SWAP_HEADERS);
  if (nvrtc)
    swaps[SWAP_BUILTIN] = component_swap_of_part(set, SWAP_BUILTIN);
  if (blame->stage == COMPILE_STAGE_NVRTC)
    blame->builtin = builtin_headers_begin(set);
  if (failing_step_is_early(blame->stage) || (nvrtc && !experiment_set_assembles(set))) {
    // Only the headers and the front end take part, so swapping one is keeping the other.
    const ComponentSwap nothing_swapped = {
        .good = set->good, .bad = set->bad, .bad_part = set->good, .good_part = set->bad};
    swaps[SWAP_FRONT_END] =
        component_swap_of_rest(swaps[SWAP_HEADERS].bad ? &swaps[SWAP_HEADERS] : &nothing_swapped);
  } else if (nvrtc) {
    swaps[SWAP_PTXAS] = nvrtc_ptxas_swap_cross(set, &blame->ptxas_swap);
    swaps[SWAP_FRONT_END] =
        nvrtc_ptxas_swap_cross_front_end(set, &blame->ptxas_swap, &swaps[SWAP_PTXAS]);
  } else {
    add_nvcc_swaps(set, blame);
  }
}

void blame_read_swaps(ExperimentSet *set, Blame *blame) {
  for (Swap swap = 0; swap < SWAPS; swap++) {
    // Swapping NVRTC's front end also swaps its built-in header, so it would add no evidence.
    if (swap != SWAP_FRONT_END || blame->swap_results[SWAP_BUILTIN] != SWAP_RESULT_FOLLOWS)
      blame->swap_results[swap] =
          component_swap_conclude(set, &blame->swaps[swap], swap_kinds[swap].words);
  }
  if (blame->swaps[SWAP_PTXAS].bad)
    nvrtc_ptxas_swap_claim_width(set, &blame->ptxas_swap, &blame->swaps[SWAP_PTXAS]);
  if (blame->swap_results[SWAP_FRONT_END] == SWAP_RESULT_FOLLOWS)
    blame->builtin_suspect = builtin_headers_conclude(set, &blame->builtin) ||
                             blame->swap_results[SWAP_BUILTIN] == SWAP_RESULT_UNKNOWN;
}

// Sets of swaps are bit sets.
static guint bit(Swap swap) { return 1U << swap; }

// CCCL is among the toolkit's headers, so only the more telling of those two swaps is counted.
static guint swaps_with(const Blame *blame, SwapResult swap_result) {
  const SwapResult of_headers = blame->swap_results[SWAP_HEADERS],
                   of_cccl = blame->swap_results[SWAP_CCCL];
  const gboolean by_cccl = of_cccl == SWAP_RESULT_FOLLOWS ||
                           (of_cccl == SWAP_RESULT_JOINT && of_headers != SWAP_RESULT_FOLLOWS);
  guint swaps = 0;
  for (Swap swap = 0; swap < SWAPS; swap++)
    if (blame->swap_results[swap] == swap_result)
      swaps |= bit(swap);
  return swaps & ~bit(by_cccl ? SWAP_HEADERS : SWAP_CCCL);
}

static void cannot_tell(ExperimentSet *set, const Blame *blame, const char *why, guint suspects) {
  g_autoptr(GPtrArray) words = list_new();
  for (Swap swap = 0; swap < SWAPS; swap++) {
    if (suspects & bit(swap)) {
      set->explanation->suspects |= 1U << swap_kinds[swap].component;
      list_add(words, swap_kinds[swap].words);
    }
  }
  if (blame->stage == COMPILE_STAGE_LINKER) {
    set->explanation->suspects |= 1U << CULPRIT_LINKER;
    list_add(words, failing_step_words(blame->stage));
  }
  g_autofree char *listed = list_join(words, ", ");
  experiment_set_conclude(set, CULPRIT_UNKNOWN, "Cannot tell: %s. Suspects: %s.", why, listed);
}

static void name_front_end(ExperimentSet *set, const Blame *blame) {
  if (blame->builtin_suspect) {
    cannot_tell(set, blame,
                "NVRTC's front end could not be swapped apart from the declarations built into it",
                bit(SWAP_BUILTIN) | bit(SWAP_FRONT_END));
  } else if (failing_step_is_after_ptxas(blame->stage)) {
    // Code that every earlier tool accepted may be valid, so the tool that failed stays a suspect.
    guint suspects = bit(SWAP_FRONT_END);
    if (blame->stage == COMPILE_STAGE_NVLINK)
      suspects |= bit(SWAP_NVLINK);
    if (blame->stage == COMPILE_STAGE_FATBINARY)
      suspects |= bit(SWAP_FATBINARY);
    g_autofree char *why = g_strdup_printf("%s fails, but only on the code of one side's compiler",
                                           failing_step_words(blame->stage));
    cannot_tell(set, blame, why, suspects);
  } else if (blame->stage == COMPILE_STAGE_HOST_COMPILER &&
             !set->context.question->probe->host_language) {
    experiment_set_conclude(set, CULPRIT_FRONT_END,
                            "The behaviour changed in the host code that nvcc generates.");
  } else {
    experiment_set_conclude(
        set, CULPRIT_FRONT_END, "The behaviour changed in the front end.%s",
        failing_step_is_early(blame->stage) || (set->context.question->probe->kind->has_tree &&
                                                experiment_set_fails_to_compile(set))
            ? ""
            : " Its PTX may still be valid, and only expose a fault in a later step.");
  }
}

static void name_part(ExperimentSet *set, const Blame *blame, Swap swap) {
  const SwapKind *kind = &swap_kinds[swap];
  const gboolean is_tool = (kind->roles & ROLES_TOOLS) != 0;
  const gboolean outside_cccl =
      swap == SWAP_HEADERS && blame->swap_results[SWAP_CCCL] == SWAP_RESULT_STAYS;
  if (kind->component == CULPRIT_HEADERS)
    set->explanation->headers = swap == SWAP_CCCL ? BLAMED_HEADERS_CCCL : BLAMED_HEADERS_TOOLKIT;
  experiment_set_conclude(set, kind->component, "The behaviour changed in %s%s.",
                          is_tool ? kind->name : kind->words,
                          outside_cccl ? ", not in CCCL alone" : "");
}

void blame_conclude(ExperimentSet *set, const Blame *blame) {
  const guint followed = swaps_with(blame, SWAP_RESULT_FOLLOWS);
  const guint involved = followed | swaps_with(blame, SWAP_RESULT_JOINT);
  const guint untested = swaps_with(blame, SWAP_RESULT_UNKNOWN);
  const Swap first = followed ? (Swap)g_bit_nth_lsf(followed, -1) : SWAPS;
  if (blame->stage == COMPILE_STAGE_OPTIONS)
    experiment_set_conclude(set, CULPRIT_FLAGS, "The compiler itself rejects the flags: %s",
                            set->bad->reason);
  else if (involved == bit(first) && first == SWAP_FRONT_END)
    name_front_end(set, blame);
  else if (involved == bit(first))
    name_part(set, blame, first);
  else if (involved)
    cannot_tell(set, blame, "more than one part matters", involved | untested);
  else if (untested)
    cannot_tell(set, blame, "some parts could not be swapped", untested);
  else if (!swaps_with(blame, SWAP_RESULT_STAYS))
    experiment_set_conclude(set, CULPRIT_UNKNOWN,
                            "The behaviour changed in %s; cannot tell in which part of it.",
                            set->context.question->list);
  else
    cannot_tell(set, blame, "no part moves the failure by itself",
                swaps_with(blame, SWAP_RESULT_STAYS));
}
