#include "explain/explain.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/list.h"
#include "base/stop.h"
#include "catalog/releases.h"
#include "db/explanations.h"
#include "engine/carry.h"
#include "explain/baseline.h"
#include "explain/blame.h"
#include "explain/commit.h"
#include "explain/listing.h"
#include "explain/soundness.h"
#include "explain/stage.h"
#include "explain/tweaks.h"
#include "model/version.h"
#include "search/wording.h"

#include <string.h>

// Which experiment answers what.
typedef struct {
  Blame blame;
  Tweaks *tweaks;
  Soundness soundness;
  Experiment *ptx[2], *cubins[2]; // of the good side and the bad one
} Design;

static void design_clear(Design *design) { tweaks_free(design->tweaks); }
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Design, design_clear)

static void inquest_clear(Inquest *inquest) {
  g_ptr_array_unref(inquest->experiments);
  catalog_free(inquest->rig.catalog);
  cell_free(inquest->rig.machine);
  json_decref(inquest->json);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquest, inquest_clear)

static gboolean compares_toolkits(const Question *question) {
  return question->kind <= QUESTION_FIX && !strcmp(question->axis, AXIS_TOOLKIT) &&
         question->probe->language == LANGUAGE_CUDA;
}

// Both sides have code to compare, unless one is rejected.
static gboolean has_code(const Question *question) {
  const Reading *bad = verdict_reading(question->entry->verdict, question->bad.version);
  return question->good.variant && question->probe->form != FORM_SCRIPT &&
         !question->probe->host_language && list_has(question->probe->uses, AXIS_TOOLKIT) &&
         !(bad->failure && bad->failure->stage == STAGE_COMPILE &&
           bad->failure->kind != KIND_LIMIT);
}

static void fetch_tools(const Home *home, const Question *question, const char *source) {
  if (compares_toolkits(question) && question->probe->compiler == COMPILER_NVRTC)
    frozen_fetch(home, question, source);
  const Side *newer = question->kind == QUESTION_FIX ? &question->good : &question->bad;
  if (has_code(question))
    listing_fetch(home,
                  !strcmp(question->axis, AXIS_TOOLKIT)
                      ? newer->version
                      : json_get_text(question->held, AXIS_TOOLKIT),
                  source);
}

static void add_products(Inquest *inquest, Design *design) {
  const Question *question = inquest->rig.question;
  if (question->probe->language == LANGUAGE_CUDA) {
    design->ptx[0] = inquest_add_product(inquest, &question->good, "good-ptx", TRUE);
    design->ptx[1] = inquest_add_product(inquest, &question->bad, "bad-ptx", TRUE);
  }
  if (inquest_assembles(inquest)) {
    design->cubins[0] = inquest_add_product(inquest, &question->good, "good-cubin", FALSE);
    design->cubins[1] = inquest_add_product(inquest, &question->bad, "bad-cubin", FALSE);
  }
}

// The first round only compiles, so that all the work for a GPU fits in one pack.
static gboolean experiment(Inquest *inquest, Design *design, GError **error) {
  const Question *question = inquest->rig.question;
  Blame *blame = &design->blame;
  Experiment *staged = stage_begin(inquest);
  if (compares_toolkits(question) && recipe_uses_nvrtc(question->probe) &&
      inquest_assembles(inquest))
    blame->frozen = frozen_begin(inquest);
  if (has_code(question))
    add_products(inquest, design);
  if (!experiments_try(&inquest->rig, inquest->experiments, error))
    return FALSE;
  blame->stage = stage_conclude(inquest, staged);
  if (compares_toolkits(question))
    blame_add_swaps(inquest, blame);
  design->tweaks = tweaks_begin(inquest, stage_is_early(blame->stage));
  design->soundness = soundness_begin(inquest);
  return experiments_try(&inquest->rig, inquest->experiments, error);
}

static void name_component(Inquest *inquest, const Design *design, gboolean driver) {
  const Question *question = inquest->rig.question;
  const gboolean compiled = question->probe->form != FORM_SCRIPT;
  g_autoptr(GPtrArray) needed = json_get_list(inquest->json, "flags");
  g_autofree char *flags = list_join(needed, " ");
  if (question->kind == QUESTION_VARIANTS)
    inquest_conclude(inquest, "flags", "The flags decide%s%s.", *flags ? ": it needs " : "", flags);
  else if (driver || (inquest->good && !strcmp(question->axis, AXIS_DRIVER)))
    inquest_conclude(inquest, "driver", "The failure depends on the driver.");
  else if (!inquest->good)
    inquest_conclude(inquest, "unknown",
                     "Cannot tell: no version passes, so there is nothing to compare with.");
  else if (compares_toolkits(question))
    blame_conclude(inquest, &design->blame);
  else if (compiled && !strcmp(question->axis, AXIS_CCCL))
    inquest_conclude(inquest, "headers", "The behaviour changed in the CCCL headers.");
  else if (compiled && !strcmp(question->axis, AXIS_TOOLKIT)) // PTX meets no other part
    inquest_conclude(inquest, "ptxas", "The behaviour changed in ptxas.");
  else
    inquest_conclude(inquest, "unknown",
                     "The behaviour changed in %s; cannot tell in which part of it.",
                     question->list);
}

static void compare_code(Inquest *inquest, const Design *design) {
  Experiment *good = design->cubins[0], *bad = design->cubins[1];
  if (design->ptx[0])
    listing_compare(inquest, design->ptx[0], design->ptx[1], TRUE);
  // From one PTX, all that differs is the assemblers' doing.
  if (good && design->blame.sways[SWAP_PTXAS] == SWAY_FOLLOWS &&
      inquest->rig.question->probe->form == FORM_KERNEL && task_runs(inquest->bad->task))
    crossing_pair(&design->blame.crossings[SWAP_PTXAS], &good, &bad);
  if (good)
    listing_compare(inquest, good, bad, FALSE);
}

// Gives the number of cells that the search for a commit has packed.
static guint read_out(Inquest *inquest, Design *design) {
  Blame *blame = &design->blame;
  blame_read_swaps(inquest, blame);
  name_component(inquest, design, tweaks_conclude(inquest, design->tweaks));
  if (soundness_conclude(inquest, &design->soundness)) {
    g_autofree char *summary =
        g_strconcat(json_get_text(inquest->json, "summary"),
                    " The probe probably relies on undefined behaviour.", NULL);
    json_object_update_new(inquest->json,
                           json_pack("{sb ss}", "undefined_behaviour", TRUE, "summary", summary));
  }
  json_object_set_new(inquest->json, "stage", json_text(blame->stage));
  compare_code(inquest, design);
  if (json_says(inquest->json, "headers", "cccl"))
    return commit_seek(inquest, &blame->crossings[SWAP_CCCL]);
  return 0;
}

static guint count_waiting(const Inquest *inquest) {
  guint waiting = 0;
  FOR_EACH (Experiment, experiment, inquest->experiments)
    waiting += experiment->result == RESULT_WAITING;
  return waiting;
}

// With the experiments that are answered too: the pack may run on another GPU than the last did.
static gboolean pack(const Inquest *inquest, guint *packed, GError **error) {
  g_autoptr(GPtrArray) lines = g_ptr_array_new();
  FOR_EACH (Experiment, experiment, inquest->experiments)
    if (experiment->task)
      g_ptr_array_add(lines, experiment->plan->lines->pdata[0]);
  return carry_pack(inquest->rig.bench, &(Plan){.lines = lines}, inquest->options->sweep.pack,
                    packed, error);
}

static gboolean investigate(Inquest *inquest, GError **error) {
  g_auto(Design) design = {0};
  g_autofree char *obstacle = NULL;
  if (!baseline_try(inquest, &obstacle, error) ||
      (!obstacle && !experiment(inquest, &design, error)))
    return FALSE;
  const guint waiting = obstacle ? 0 : count_waiting(inquest);
  guint packed = 0;
  if (obstacle)
    inquest_conclude(inquest, "unknown", "Cannot tell: %s", obstacle);
  else if (waiting)
    inquest_conclude(inquest, "unknown", "Cannot tell yet: %u experiments wait for a GPU.",
                     waiting);
  else
    packed = read_out(inquest, &design);
  if (waiting && inquest->options->sweep.pack && !pack(inquest, &packed, error))
    return FALSE;
  json_object_update_new(inquest->json,
                         json_pack("{sb si si}", "complete", !obstacle && !waiting && !packed,
                                   "waiting", (int)waiting, "packed", (int)packed));
  FOR_EACH (Experiment, experiment, inquest->experiments)
    if (!experiment->is_tool)
      json_array_append_new(json_object_get(inquest->json, "experiments"),
                            experiment_json(experiment));
  return !stop_requested() || error_set(error, "stopped; the trials so far are kept");
}

static json_t *side_json(const Side *side) {
  return side->version
             ? json_pack("{ss ss}", "version", side->version, "variant", side->variant->name)
             : json_null();
}

// A digest of the installed tools that experiments borrow.
static char *tools_digest(Catalog *catalog, const Question *question) {
  const char *const lists[] = {probe_toolkits(question->probe), LIST_NVCC, AXIS_DRIVER};
  g_autoptr(GPtrArray) builds = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    FOR_EACH (Install, install, catalog_installed(catalog, lists[i]))
      list_addf(builds, "%s %s", install->version, install->build);
  return digest_list(builds);
}

json_t *explain_run(Bench *bench, const Question *question, const BisectOptions *options,
                    GError **error) {
  const Probe *probe = question->probe;
  bench->trials = 0;
  bench->packing = options->sweep.pack != NULL;
  g_auto(Inquest) inquest = {
      .rig = {.bench = bench, .catalog = catalog_new(bench->home), .question = question},
      .options = options,
      .experiments = LIST_OF(experiment_free),
      .json = json_pack(
          "{ss ss ss ss ss so so sn sn sb si si sn sn sn sb s[] s[] s[] s[] s[] s[] sn so}",
          "probe", probe->name, "variant", question->bad.variant->name, "axis", question->axis,
          "list", question->list, "question", question_names[question->kind], "good",
          side_json(&question->good), "bad", side_json(&question->bad), "component", "summary",
          "complete", FALSE, "waiting", 0, "packed", 0, "held", "failure", "stage",
          "undefined_behaviour", FALSE, "flags", "workarounds", "drivers", "claims", "experiments",
          "diffs", "commits", "at", json_time(g_get_real_time()))};
  json_object_update_new(inquest.json, json_pack("{so s[] sn}", "options",
                                                 json_text(probe->options), "suspects", "headers"));
  if (question->kind == QUESTION_OPEN) {
    g_autofree char *why = wording_summary(question->entry->verdict);
    inquest_conclude(&inquest, "unknown", "There is no verdict to explain yet: %s.", why);
    return json_incref(inquest.json);
  }
  fetch_tools(bench->home, question, options->source);
  if (!investigate(&inquest, error))
    return NULL;
  g_autofree char *key = question_key(question);
  g_autofree char *tools = tools_digest(inquest.rig.catalog, question);
  json_object_set_new(inquest.json, "tools", json_text(tools));
  if (json_get_flag(inquest.json, "complete"))
    explanations_save(bench->db, probe->name, probe->content, key, inquest.json);
  return db_check(bench->db, error) ? json_incref(inquest.json) : NULL;
}

static gboolean still_holds(const json_t *explanation, const Question *question) {
  static const char *const conditions[] = {"host_compiler", AXIS_DRIVER};
  for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
    const char *then = json_get_text(json_object_get(explanation, "held"), conditions[i]);
    const char *now = json_get_text(question->entry->verdict->series->held, conditions[i]);
    if (*then && *now && strcmp(then, now) != 0)
      return FALSE;
  }
  // Release 0.2.0 listed no suspects, and named the front end when it had found nothing else.
  if (json_says(explanation, "component", "front-end"))
    return json_object_get(explanation, "suspects") != NULL;
  if (!json_says(explanation, "component", "unknown"))
    return TRUE;
  g_autoptr(Catalog) catalog = catalog_new(question->home);
  g_autofree char *tools = tools_digest(catalog, question);
  return json_says(explanation, "tools", tools);
}

json_t *explain_stored(Db *db, const Question *question) {
  if (question->kind == QUESTION_OPEN)
    return NULL;
  g_autofree char *key = question_key(question);
  g_autoptr(json_t) found =
      explanations_find(db, question->probe->name, question->probe->content, key);
  json_t *latest = json_array_get(found, 0);
  return latest && still_holds(latest, question) ? json_incref(latest) : NULL;
}
