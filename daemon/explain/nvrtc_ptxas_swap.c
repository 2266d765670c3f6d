#include "explain/nvrtc_ptxas_swap.h"

#include "base/progress.h"
#include "catalog/fetch.h"
#include "catalog/releases.h"
#include "model/version.h"
#include "probe/flags.h"

enum { GOOD, BAD, SIDES };

static const Side *side_of(const Question *question, int side) {
  return side == GOOD ? &question->good : &question->bad;
}

static gboolean is_older(const Question *question, int side) {
  return (side == GOOD) == (question->kind == QUESTION_REGRESSION);
}

static const char *nvcc_beside(const char *nvrtc) {
  const char *nvcc = releases_counterpart(LIST_NVRTC, nvrtc);
  return nvcc ? nvcc : nvrtc;
}

// Of the sorted `versions`, the nearest that is at or beyond one side's, away from the other side.
static const char *nearest_outside(const GPtrArray *versions, const Question *question, int side) {
  const char *own = nvcc_beside(side_of(question, side)->version), *nearest = NULL;
  FOR_EACH (char, version, versions)
    if (is_older(question, side) ? version_compare(version, own) <= 0
                                 : !nearest && version_compare(version, own) >= 0)
      nearest = version;
  return nearest;
}

void nvrtc_ptxas_swap_fetch(const Home *home, const Question *question, const char *source) {
  g_autoptr(Catalog) catalog = catalog_new(home);
  g_autoptr(GPtrArray) offered = NULL;
  g_autoptr(GPtrArray) wanted = list_new();
  g_autoptr(GError) error = NULL;
  for (int side = GOOD; side < SIDES && !error; side++) {
    if (!fetch_has_source(home, LIST_NVCC, source) ||
        catalog_find(catalog, LIST_NVCC, nvcc_beside(side_of(question, side)->version)))
      continue;
    offered = offered ? offered : fetch_offered(home, LIST_NVCC, source, &error);
    const char *nearest = offered ? nearest_outside(offered, question, side) : NULL;
    if (nearest && !catalog_find(catalog, LIST_NVCC, nearest))
      list_add(wanted, nearest);
  }
  G_GNUC_UNUSED g_autoptr(GPtrArray) fetched =
      wanted->len ? fetch_exactly(home, LIST_NVCC, source, wanted, &error) : NULL;
  if (error)
    progress_say("cubisect: no ptxas was fetched: %s", error->message);
}

// ptxas rejects PTX from a newer minor version, so an older assembler needs an older front end.
static char *front_end_for(Catalog *catalog, char *own, const char *assembler) {
  g_autofree char *minor = releases_minor(assembler ? assembler : own);
  char *newest = own;
  if (version_compare_bound(own, minor) > 0)
    FOR_EACH (Install, nvrtc, catalog_installed(catalog, LIST_NVRTC))
      if (version_compare_bound(nvrtc->version, minor) <= 0)
        newest = nvrtc->version;
  return newest;
}

static Experiment *add_ptx_of_other_headers(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                            int side) {
  Catalog *catalog = set->context.catalog;
  const Side *own = &ptxas_swap->front_ends[side], *other = &ptxas_swap->front_ends[!side];
  Experiment *ptx = experiment_set_add_product(
      set, own, side == GOOD ? "good-nvrtc-bad-headers" : "bad-nvrtc-good-headers", TRUE);
  toolchain_replace(ptx->toolchain, ROLES_HEADERS,
                    catalog_find(catalog, LIST_NVRTC, other->version));
  return ptx;
}

NvrtcPtxasSwap nvrtc_ptxas_swap_begin(ExperimentSet *set) {
  const Question *question = set->context.question;
  Catalog *catalog = set->context.catalog;
  g_autoptr(GPtrArray) installed = install_versions(catalog_installed(catalog, LIST_NVCC));
  NvrtcPtxasSwap ptxas_swap = {0};
  for (int side = GOOD; side < SIDES; side++) {
    const Side *own = side_of(question, side);
    const char *nearest = nearest_outside(installed, question, side);
    ptxas_swap.assemblers[side] =
        nearest ? catalog_find(catalog, LIST_NVCC, nearest)->version : NULL;
    ptxas_swap.front_ends[side] =
        (Side){own->variant, front_end_for(catalog, own->version, nearest)};
    ptxas_swap.ptx[side] = experiment_set_add_product(
        set, &ptxas_swap.front_ends[side], side == GOOD ? "good-nvrtc" : "bad-nvrtc", TRUE);
  }
  for (int side = GOOD; side < SIDES && component_swap_reads(set, SWAP_HEADERS); side++)
    ptxas_swap.ptx_of_other_headers[side] = add_ptx_of_other_headers(set, &ptxas_swap, side);
  return ptxas_swap;
}

// What NVRTC would have told its own ptxas.
static void translate_flags(GPtrArray *flags) {
  g_autoptr(GPtrArray) own = list_copy(flags);
  g_ptr_array_set_size(flags, 0);
  static const char *const valued[][2] = {{"-Xptxas --ptxas-options", ""},
                                          {"-maxrregcount --maxrregcount", "-maxrregcount="},
                                          {"-fmad --fmad", "--fmad="},
                                          {FLAGS_ARCH, "-arch="}};
  for (size_t i = 0; i < G_N_ELEMENTS(valued); i++) {
    g_autoptr(GPtrArray) values = flags_values(own, valued[i][0]);
    FOR_EACH (char, value, values) {
      g_autofree char *whole = g_strconcat(valued[i][1], value, NULL);
      g_autoptr(GPtrArray) words = list_split(whole, ", ");
      list_extend(flags, words);
    }
  }
  g_autoptr(GPtrArray) debug = list_split("-g --dont-merge-basicblocks --return-at-end", " ");
  if (flags_have(own, FLAGS_DEBUG))
    list_extend(flags, debug);
  if (flags_have(own, "-dc --device-c") || list_has(own, "-rdc=true"))
    list_add(flags, "-c");
}

// Makes `experiment` the PTX that `maker` gave, through one side's ptxas.
static Experiment *assemble(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                            Experiment *experiment, const Experiment *maker, int assembler) {
  const Question *question = set->context.question;
  const char *version = ptxas_swap->assemblers[assembler];
  const char *path = experiment_artifact(maker);
  g_autofree char *ptx = NULL;
  if (!version) {
    experiment_skip(experiment, "no nvcc that is as %s is installed; --from fetches one if it can",
                    is_older(question, assembler) ? "old" : "new");
  } else if (!path || !g_file_get_contents(path, &ptx, NULL, NULL)) {
    experiment_skip(experiment, "it gave no PTX");
  } else {
    Probe *probe = experiment_set_source(experiment, ptx);
    probe->language = LANGUAGE_PTX;
    probe->compiler = COMPILER_PTXAS;
    experiment->by_kind = TRUE;
    toolchain_replace(experiment->toolchain, ROLES_ALL,
                      catalog_find(set->context.catalog, LIST_NVCC, version));
    translate_flags(experiment->variant.flags);
  }
  return experiment;
}

static const char *assembler_name(const ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                  int side) {
  const char *version = ptxas_swap->assemblers[side];
  return version ? version : side_of(set->context.question, side)->version;
}

static Experiment *pair_up(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap, int front_end,
                           int assembler) {
  static const char *const names[SIDES][SIDES] = {{"good-ptx-good-ptxas", "good-ptx-bad-ptxas"},
                                                  {"bad-ptx-good-ptxas", "bad-ptx-bad-ptxas"}};
  Experiment *experiment =
      experiment_set_add(set, &ptxas_swap->front_ends[front_end], names[front_end][assembler],
                         "through ptxas %s", assembler_name(set, ptxas_swap, assembler));
  return assemble(set, ptxas_swap, experiment, ptxas_swap->ptx[front_end], assembler);
}

static Experiment *add_front_end(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap, int side) {
  Experiment *experiment = experiment_set_add(
      set, &ptxas_swap->front_ends[side], side == GOOD ? "good-front-end" : "bad-front-end",
      "with the headers of %s, through ptxas %s", ptxas_swap->front_ends[!side].version,
      assembler_name(set, ptxas_swap, !side));
  return assemble(set, ptxas_swap, experiment, ptxas_swap->ptx_of_other_headers[side], !side);
}

ComponentSwap nvrtc_ptxas_swap_cross_front_end(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                               const ComponentSwap *ptxas) {
  ComponentSwap swapped = component_swap_of_rest(ptxas);
  if (ptxas_swap->ptx_of_other_headers[GOOD]) {
    swapped.bad_part = add_front_end(set, ptxas_swap, BAD);
    swapped.good_part = add_front_end(set, ptxas_swap, GOOD);
  }
  return swapped;
}

ComponentSwap nvrtc_ptxas_swap_cross(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap) {
  ComponentSwap swapped = {0};
  swapped.good = pair_up(set, ptxas_swap, GOOD, GOOD);
  swapped.bad_part = pair_up(set, ptxas_swap, GOOD, BAD);
  swapped.good_part = pair_up(set, ptxas_swap, BAD, GOOD);
  swapped.bad = pair_up(set, ptxas_swap, BAD, BAD);
  return swapped;
}

void nvrtc_ptxas_swap_claim_width(ExperimentSet *set, const NvrtcPtxasSwap *ptxas_swap,
                                  const ComponentSwap *swapped) {
  const Question *question = set->context.question;
  if (!ptxas_swap->assemblers[GOOD] || !ptxas_swap->assemblers[BAD])
    return;
  const gboolean exact =
      !strcmp(ptxas_swap->assemblers[GOOD], nvcc_beside(question->good.version)) &&
      !strcmp(ptxas_swap->assemblers[BAD], nvcc_beside(question->bad.version));
  experiment_set_claim(
      set, CITING(swapped->good, swapped->bad),
      "NVRTC's ptxas cannot be swapped, so its PTX went through those of nvcc %s and %s: %s.",
      ptxas_swap->assemblers[GOOD], ptxas_swap->assemblers[BAD],
      exact ? "the same two releases"
            : "a wider pair of releases, the nearest with a standalone ptxas");
}
