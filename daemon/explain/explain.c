// Runs the experiments of one explanation, in three rounds:
//   1. The two sides as they are, which must behave as the verdict says (baseline.h).
//   2. The swaps of libraries, and compiles that find the failing step or make PTX and cubins.
//   3. The swaps of components, the changes of flags, and the checks for undefined behaviour.
// For a failure to compile, more rounds repeat and narrow down whatever moved it.
// Nothing is concluded while an experiment waits for a GPU, and only a complete answer is stored.
#include "explain/explain.h"

#include "base/digest.h"
#include "base/stop.h"
#include "catalog/axis.h"
#include "catalog/releases.h"
#include "db/explanations.h"
#include "engine/pack_io.h"
#include "explain/asm_diff.h"
#include "explain/baseline.h"
#include "explain/blame.h"
#include "explain/cccl_commit.h"
#include "explain/failing_step.h"
#include "explain/flag_experiments.h"
#include "explain/library_swap.h"
#include "explain/ub_checks.h"
#include "model/version.h"
#include "search/verdict_text.h"

// The experiments, grouped by the question that they answer.
typedef struct {
  Blame blame;
  GPtrArray *library_swaps, *setting_changes;
  UbChecks ub_checks;
  Experiment *ptx[2], *cubins[2]; // of the good side and the bad one
} ExperimentGroups;

static void experiment_groups_clear(ExperimentGroups *groups) {
  UNREF_LISTS(groups->library_swaps, groups->setting_changes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExperimentGroups, experiment_groups_clear)

static void experiment_set_clear(ExperimentSet *set) {
  g_ptr_array_unref(set->experiments);
  catalog_free(set->context.catalog);
  cell_free(set->context.machine);
  explanation_free(set->explanation);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExperimentSet, experiment_set_clear)

static gboolean compares_toolkits(const Question *question) {
  return question->kind <= QUESTION_FIX && !strcmp(question->axis, AXIS_TOOLKIT) &&
         question->probe->language != LANGUAGE_PTX;
}

// Whether both sides compile to device code that can be compared.
static gboolean has_code(const Question *question) {
  const VersionResult *bad = verdict_result(question->answer->verdict, question->bad.version);
  return question->good.variant && question->probe->kind->compiled &&
         strcmp(question->axis, AXIS_ARCH) != 0 && !question->probe->host_language &&
         list_has(question->probe->uses, AXIS_TOOLKIT) &&
         !(bad->failure && bad->failure->stage == STAGE_COMPILE &&
           bad->failure->kind != KIND_LIMIT && bad->failure->kind != KIND_SLOWER);
}

static void fetch_tools(const Home *home, const Question *question, const char *source) {
  if (compares_toolkits(question) && question->probe->compiler == COMPILER_NVRTC)
    nvrtc_ptxas_swap_fetch(home, question, source);
  const Side *newer = question->kind == QUESTION_FIX ? &question->good : &question->bad;
  const char *toolkit = !strcmp(question->axis, AXIS_TOOLKIT)
                            ? newer->version
                            : json_get_text(question->conditions, AXIS_TOOLKIT);
  if (has_code(question))
    asm_diff_fetch(home, toolkit, source);
}

static void add_code_builds(ExperimentSet *set, ExperimentGroups *groups) {
  const Question *question = set->context.question;
  if (question->probe->language == LANGUAGE_CUDA) {
    groups->ptx[0] = experiment_set_add_product(set, &question->good, "good-ptx", TRUE);
    groups->ptx[1] = experiment_set_add_product(set, &question->bad, "bad-ptx", TRUE);
  }
  if (experiment_set_assembles(set)) {
    groups->cubins[0] = experiment_set_add_product(set, &question->good, "good-cubin", FALSE);
    groups->cubins[1] = experiment_set_add_product(set, &question->bad, "bad-cubin", FALSE);
  }
}

// Rounds 2 and 3. The latter never waits for the runs of the former, so that all the work for a
// GPU fits in one pack.
static gboolean run_experiments(ExperimentSet *set, ExperimentGroups *groups, GError **error) {
  const Question *question = set->context.question;
  Blame *blame = &groups->blame;
  Experiment *staged = failing_step_begin(set);
  // To swap a part of NVRTC is to compile in another way, whose time cannot be compared.
  const gboolean can_swap = compares_toolkits(question) &&
                            !(question_baseline(question) && experiment_set_fails_to_compile(set) &&
                              build_spec_uses_nvrtc(question->probe));
  if (can_swap && build_spec_uses_nvrtc(question->probe) && experiment_set_assembles(set))
    blame->ptxas_swap = nvrtc_ptxas_swap_begin(set);
  if (has_code(question))
    add_code_builds(set, groups);
  groups->library_swaps =
      compares_toolkits(question) ? library_swaps_begin(set) : g_ptr_array_new();
  if (!experiments_try(&set->context, set->experiments, error))
    return FALSE;
  blame->stage = failing_step_conclude(set, staged);
  if (can_swap && !library_swaps_move_failure(groups->library_swaps))
    blame_add_swaps(set, blame);
  // Other flags, targets and drivers change the time too, which says nothing of the slowdown.
  groups->setting_changes = question_baseline(question)
                                ? g_ptr_array_new()
                                : flag_experiments_begin(set, failing_step_is_early(blame->stage));
  groups->ub_checks = ub_checks_begin(set);
  for (gboolean has_more = TRUE; has_more;) {
    if (!experiments_try(&set->context, set->experiments, error))
      return FALSE;
    has_more = flag_experiments_split(set, groups->setting_changes);
    has_more |= blame_add_postponed_swap(set, blame);
    has_more |= experiment_set_repeat_changes(set);
  }
  return TRUE;
}

static void name_toolkit_part(ExperimentSet *set, const ExperimentGroups *groups) {
  if (!library_swaps_conclude(set, groups->library_swaps))
    blame_conclude(set, &groups->blame);
}

// The two sides differ in nothing but that part.
static void name_axis_part(ExperimentSet *set) {
  const Question *question = set->context.question;
  const Part part = axis_part(question->home, question->list);
  if (part == PART_LIBRARY)
    library_swaps_name(set, component_of_list(question->list));
  else if (part == PART_PTXAS)
    experiment_set_conclude(set, CULPRIT_PTXAS, "The behaviour changed in ptxas.");
  else if (part == PART_HOST_COMPILER)
    experiment_set_conclude(set, CULPRIT_HOST_COMPILER,
                            "The behaviour changed in the host compiler.");
  else
    experiment_set_conclude(set, CULPRIT_FLAGS,
                            "The target decides: it fails for %s, and not for %s.",
                            question->bad.version, question->good.version);
}

static void name_component(ExperimentSet *set, const ExperimentGroups *groups) {
  const Question *question = set->context.question;
  const gboolean compiled = question->probe->kind->compiled;
  g_autofree char *flags = list_join(set->explanation->flags, " ");
  if (question->kind == QUESTION_VARIANTS)
    experiment_set_conclude(set, CULPRIT_FLAGS, "The flags decide%s%s.",
                            *flags ? ": it needs " : "", flags);
  else if (set->explanation->drivers->len || (set->good && !strcmp(question->axis, AXIS_DRIVER)))
    experiment_set_conclude(set, CULPRIT_DRIVER, "The failure depends on the driver.");
  else if (!set->good)
    experiment_set_conclude(set, CULPRIT_UNKNOWN,
                            "Cannot tell: no version passes, so there is nothing to compare with.");
  else if (compares_toolkits(question))
    name_toolkit_part(set, groups);
  else if (axis_part(question->home, question->list))
    name_axis_part(set);
  else if (compiled && !strcmp(question->axis, AXIS_CCCL))
    experiment_set_conclude(set, CULPRIT_HEADERS, "The behaviour changed in the CCCL headers.");
  else if (compiled && !strcmp(question->axis, AXIS_TOOLKIT)) // a PTX probe uses only ptxas
    experiment_set_conclude(set, CULPRIT_PTXAS, "The behaviour changed in ptxas.");
  else
    experiment_set_conclude(set, CULPRIT_UNKNOWN,
                            "The behaviour changed in %s; cannot tell in which part of it.",
                            question->list);
}

static void compare_code(ExperimentSet *set, const ExperimentGroups *groups) {
  Experiment *good = groups->cubins[0], *bad = groups->cubins[1];
  if (groups->ptx[0])
    asm_diff_compare(set, groups->ptx[0], groups->ptx[1], TRUE);
  // Compare two cubins made from the same PTX, so that every difference comes from ptxas.
  if (good && groups->blame.swap_results[SWAP_PTXAS] == SWAP_RESULT_FOLLOWS &&
      set->context.question->probe->kind->launched && task_runs(set->bad->task))
    component_swap_pair(&groups->blame.swaps[SWAP_PTXAS], &good, &bad);
  if (good)
    asm_diff_compare(set, good, bad, FALSE);
}

static void compare_resources(ExperimentSet *set) {
  const Built *good = set->good->task->built, *bad = set->bad->task->built;
  const json_t *before = good ? good->probe->trial->metrics : NULL;
  const json_t *after = bad ? bad->probe->trial->metrics : NULL;
  if (json_object_get(before, "registers") && json_object_get(after, "registers"))
    experiment_set_claim(set, CITING(set->good, set->bad),
                         "Registers go from %g to %g, and spills from %g to %g bytes.",
                         json_get_number(before, "registers"), json_get_number(after, "registers"),
                         json_get_number(before, "spills"), json_get_number(after, "spills"));
}

// Gives the number of cells that the search for a commit has packed.
static guint draw_conclusions(ExperimentSet *set, ExperimentGroups *groups) {
  Blame *blame = &groups->blame;
  blame_read_swaps(set, blame);
  flag_experiments_conclude(set, groups->setting_changes);
  name_component(set, groups);
  flag_experiments_qualify(set, groups->setting_changes);
  Explanation *explanation = set->explanation;
  explanation->stage = blame->stage;
  explanation->undefined_behaviour = ub_checks_conclude(set, &groups->ub_checks);
  if (explanation->undefined_behaviour)
    experiment_set_conclude(set, explanation->component,
                            "%s The probe probably relies on undefined behaviour.",
                            explanation->summary);
  if (set->good && question_baseline(set->context.question))
    compare_resources(set);
  compare_code(set, groups);
  if (explanation->headers == BLAMED_HEADERS_CCCL)
    return cccl_commit_find(set, &blame->swaps[SWAP_CCCL]);
  return 0;
}

static guint count_waiting(const ExperimentSet *set) {
  guint waiting = 0;
  FOR_EACH (Experiment, experiment, set->experiments)
    waiting += experiment->result == RESULT_WAITING;
  return waiting;
}

// Answered experiments are packed too, because this pack may run on another GPU than the last.
static gboolean pack(const ExperimentSet *set, guint *packed, GError **error) {
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (Experiment, experiment, set->experiments)
    if (experiment->task && experiment->task->waiting)
      g_ptr_array_add(tasks, experiment->task);
  return pack_io_write_tasks(set->context.runner, tasks, set->options->sweep.pack, packed, error);
}

static ExperimentSummary *summarise(const Experiment *experiment) {
  const gboolean has_reason =
      experiment->result != RESULT_PASSES && experiment->result != RESULT_WAITING;
  return STRUCT_NEW(ExperimentSummary, .name = g_strdup(experiment->name),
                    .description = g_strdup(experiment->description), .result = experiment->result,
                    .reason = has_reason ? g_strdup(experiment->reason) : NULL,
                    .passes = (guint)experiment->passes, .failures = (guint)experiment->failures,
                    .cell = experiment->cell);
}

static gboolean investigate(ExperimentSet *set, GError **error) {
  g_auto(ExperimentGroups) groups = {0};
  g_autofree char *obstacle = NULL;
  if (!baseline_try(set, &obstacle, error) || (!obstacle && !run_experiments(set, &groups, error)))
    return FALSE;
  const guint waiting = obstacle ? 0 : count_waiting(set);
  guint packed = 0;
  if (obstacle)
    experiment_set_conclude(set, CULPRIT_UNKNOWN, "Cannot tell: %s", obstacle);
  else if (waiting)
    experiment_set_conclude(set, CULPRIT_UNKNOWN, "Cannot tell yet: %u experiments wait for a GPU.",
                            waiting);
  else
    packed = draw_conclusions(set, &groups);
  if (waiting && set->options->sweep.pack && !pack(set, &packed, error))
    return FALSE;
  set->explanation->complete = !obstacle && !waiting && !packed;
  set->explanation->waiting = waiting;
  set->explanation->packed = packed;
  FOR_EACH (Experiment, experiment, set->experiments)
    if (!experiment->is_tool)
      g_ptr_array_add(set->explanation->experiments, summarise(experiment));
  return !stop_requested() || error_set(error, "stopped; the trials so far are kept");
}

static ExplainedSide *describe_side(const Side *side) {
  if (!side->version)
    return NULL;
  return STRUCT_NEW(ExplainedSide, g_strdup(side->version), g_strdup(side->variant->name));
}

// An explanation that so far says only what was asked.
static Explanation *describe_question(const Question *question) {
  g_autoptr(json_t) now = json_time(g_get_real_time());
  Explanation *explanation = explanation_new();
  trial_set_text(&explanation->probe, question->probe->name);
  trial_set_text(&explanation->variant, question->bad.variant->name);
  trial_set_text(&explanation->axis, question->axis);
  trial_set_text(&explanation->list, question->list);
  trial_set_text(&explanation->options, question->probe->options);
  trial_set_text(&explanation->at, json_string_value(now));
  explanation->question = question->kind;
  explanation->good = describe_side(&question->good);
  explanation->bad = describe_side(&question->bad);
  return explanation;
}

// A digest of the installed toolkits and drivers that experiments can use.
static char *tools_digest(Catalog *catalog, const Question *question) {
  const char *const lists[] = {probe_toolkits(question->probe), LIST_NVCC, AXIS_DRIVER};
  g_autoptr(GPtrArray) builds = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    FOR_EACH (Install, install, catalog_installed(catalog, lists[i]))
      list_addf(builds, "%s %s", install->version, install->build);
  return digest_list(builds);
}

Explanation *explain_run(TrialRunner *runner, const Question *question,
                         const BisectOptions *options, GError **error) {
  const Probe *probe = question->probe;
  runner->trials = 0;
  runner->packing = options->sweep.pack != NULL;
  g_auto(ExperimentSet) set = {
      .context = {.runner = runner, .catalog = catalog_new(runner->home), .question = question},
      .options = options,
      .experiments = LIST_OF(experiment_free),
      .explanation = describe_question(question)};
  if (question->kind == QUESTION_OPEN) {
    g_autofree char *why = verdict_text_summary(question->answer->verdict);
    experiment_set_conclude(&set, CULPRIT_UNKNOWN, "There is no verdict to explain yet: %s.", why);
    return g_steal_pointer(&set.explanation);
  }
  fetch_tools(runner->home, question, options->source);
  if (!investigate(&set, error))
    return NULL;
  g_autofree char *key = question_key(question);
  set.explanation->tools = tools_digest(set.context.catalog, question);
  if (set.explanation->complete)
    explanations_save(runner->db, probe->name, probe->content, key, set.explanation);
  return db_check(runner->db, error) ? g_steal_pointer(&set.explanation) : NULL;
}

static gboolean is_current(const Explanation *explanation, const Question *question) {
  static const char *const conditions[] = {"host_compiler", AXIS_DRIVER};
  for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
    const char *then = json_get_text(explanation->conditions, conditions[i]);
    const char *now = json_get_text(question->answer->verdict->series->conditions, conditions[i]);
    if (*then && *now && strcmp(then, now) != 0)
      return FALSE;
  }
  // Release 0.2.0 listed no suspects, and named the front end when it had found nothing else.
  if (explanation->component == CULPRIT_FRONT_END)
    return !explanation->lacks_suspects;
  if (explanation->component != CULPRIT_UNKNOWN)
    return TRUE;
  g_autoptr(Catalog) catalog = catalog_new(question->home);
  g_autofree char *tools = tools_digest(catalog, question);
  return !g_strcmp0(explanation->tools, tools);
}

Explanation *explain_stored(Db *db, const Question *question) {
  if (question->kind == QUESTION_OPEN)
    return NULL;
  g_autofree char *key = question_key(question);
  g_autoptr(GPtrArray) found =
      explanations_find(db, question->probe->name, question->probe->content, key);
  return found->len && is_current(found->pdata[0], question) ? g_ptr_array_steal_index(found, 0)
                                                             : NULL;
}

Explanation *explain_recall(TrialRunner *runner, const Question *question,
                            const BisectOptions *options, GError **error) {
  g_autoptr(Explanation) stored = explain_stored(runner->db, question);
  // Always try a "cannot tell" again: its cause may be gone, or --from may fetch what it lacked.
  if (stored && stored->component != CULPRIT_UNKNOWN)
    return g_steal_pointer(&stored);
  return explain_run(runner, question, options, error);
}
