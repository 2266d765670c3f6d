// The loop of a bisection. Each round reads every variant's verdict from the database, asks
// search/bisect.h for the next steps, installs the versions that they name, and tries them.
//
// A task lives for one round, and only the database carries evidence into the next. The loop ends
// when no steps are left, when a round adds nothing, or when GPU work has gone into a pack.
#include "engine/bisect.h"

#include "base/activity.h"
#include "base/progress.h"
#include "build/cache.h"
#include "catalog/axis.h"
#include "catalog/files_read.h"
#include "catalog/releases.h"
#include "db/trials.h"
#include "engine/baseline_choice.h"
#include "engine/bisect_range.h"
#include "engine/driver_choice.h"
#include "engine/pack_io.h"
#include "engine/probe_axes.h"
#include "engine/row_inputs.h"
#include "probe/project.h"
#include "search/bisect.h"

#include <math.h>

enum {
  RUN_BUDGET = 10000,
  COMPILE_BUDGET = 500,
  FETCHES_AT_ONCE = 2,
  PACK_WIDTH = 7, // round trips are slow, so each pack holds seven versions
  PACK_KERNEL_TRIALS = 30,
  PACK_PROGRAM_TRIALS = 3,
  PACK_TIMED_TRIALS = 2,
  BUILD_COST = 20, // of a project's first build with a version, counted in trials
  LONG_AXIS = 32,
  PASSES_BEFORE_TELLING = 4,
  MOST_COMPARED = 5000, // commits, each with its parent
};

// The search for one variant.
typedef struct {
  const Variant *variant;
  Row *row;
  Line *line;             // in the plan; NULL while no version is installed
  char *baseline;         // the version that the others are timed against, or NULL
  GPtrArray *attempted;   // versions that this command has tried
  json_t *confirmations;  // version -> how often it has asked for a fresh process
  json_t *read_files;     // of its compiles on a git axis,
  const char *after, *by; // and the commits that it is compared over; or NULL
  ProbeVerdict *answer;
  NextSteps *next;
  int found;            // trials that were there when this command began
  gboolean said_passes; // it has told the user that a version keeps passing
  char *said;           // the last range that was printed
} VariantSearch;

typedef struct {
  TrialRunner *runner;
  const Probe *probe;
  const BisectOptions *options;
  const char *axis;
  BisectRange *range;
  Plan *plan; // of the installed versions, with the tasks of the latest round
  GPtrArray *searches;
  guint packed;
} Bisector;

static void variant_search_free(VariantSearch *search) {
  row_free(search->row);
  g_ptr_array_unref(search->attempted);
  json_decref(search->confirmations);
  json_decref(search->read_files);
  next_steps_free(search->next);
  probe_verdict_free(search->answer);
  FREE_ALL(search->baseline, search->said, search);
}

static void bisect_result_free(BisectResult *result) {
  probe_verdict_free(result->answer);
  json_decref(result->subjects);
  UNREF_LISTS(result->unseen, result->followed, result->not_followed);
  FREE_ALL(result->within, result);
}

Bisection *bisection_new(void) {
  return STRUCT_NEW(Bisection, .results = LIST_OF(bisect_result_free));
}

void bisection_free(Bisection *bisection) {
  if (!bisection)
    return;
  g_ptr_array_unref(bisection->results);
  g_free(bisection);
}

// Plans anew, which is needed whenever the installed versions change.
static gboolean plan_installed(Bisector *bisector, GError **error) {
  g_autoptr(GPtrArray) probes = list_of_one(bisector->probe);
  plan_free(bisector->plan);
  bisector->plan =
      plan_new(probes, bisector->range->catalog, executor_machine(bisector->runner->executor),
               &bisector->options->sweep.plan, error);
  if (!bisector->plan)
    return FALSE;
  FOR_EACH (VariantSearch, search, bisector->searches) {
    search->line = NULL;
    FOR_EACH (Line, line, bisector->plan->lines)
      if (!strcmp(line->row->variant, search->variant->name) && !strcmp(line->axis, bisector->axis))
        search->line = line;
    if (search->line)
      search->line->row = search->row;
    if (search->line && search->baseline)
      search->line->baseline =
          catalog_find(bisector->range->catalog, bisector->range->list, search->baseline);
  }
  return TRUE;
}

// The conditions under which trials count: this machine's or, for a pack, the latest GPU's.
static Cell *conditions_of(const Bisector *bisector, const Line *line,
                           const GPtrArray *cell_counts) {
  if (!line)
    return cell_new(0);
  g_autoptr(Task) task = plan_task_new(bisector->plan, line, line->choices->pdata[0]);
  Cell *like = cell_copy(task->cell);
  if (bisector->runner->packing && task_needs_gpu(task))
    cell_counts_stamp_latest(cell_counts, like);
  else
    trial_runner_stamp(bisector->runner, task, like);
  return like;
}

static void read_verdict(const Bisector *bisector, VariantSearch *search) {
  g_autoptr(GPtrArray) cell_counts = trials_records(bisector->runner->db, search->row->id);
  bisect_range_keep_current(bisector->range, bisector->axis, cell_counts);
  g_autoptr(Cell) like = conditions_of(bisector, search->line, cell_counts);
  probe_verdict_free(search->answer);
  search->answer =
      probe_verdict_new(bisector->runner->db, search->row, cell_counts,
                        series_under(cell_counts, bisector->axis, bisector->range->order, like),
                        bisector->range->bad);
}

static gboolean is_timed(const Bisector *bisector) { return bisector->probe->slowdown.percent > 0; }

static gboolean has_no_gpu(const Bisector *bisector, const VariantSearch *search) {
  return probe_needs_gpu(bisector->probe, search->variant) && !bisector->runner->packing &&
         executor_machine(bisector->runner->executor)->state == GPU_ABSENT;
}

// Whether the want of a GPU has kept the search from any evidence.
static gboolean lacks_gpu(const Bisector *bisector, const VariantSearch *search) {
  g_autoptr(GPtrArray) tested = verdict_versions(search->answer->verdict, COUNTS_AS_TESTED);
  return has_no_gpu(bisector, search) && !tested->len;
}

// Whether the failure that is sought is one to compile, so that nothing needs to run.
static gboolean needs_no_run(const Bisector *bisector, const VariantSearch *search) {
  const Verdict *verdict = search->answer->verdict;
  // With no --bad, the newest version that has been tried stands in for it.
  const VersionResult *bad = NULL;
  if (bisector->range->bad)
    bad = verdict_result(verdict, bisector->range->bad);
  else if (verdict->results->len)
    bad = verdict->results->pdata[verdict->results->len - 1];
  return bad && bad->failures && verdict->stage == STAGE_COMPILE;
}

// A version that gave no evidence is tried once by each command. One that was skipped is not
// fetched or packed again.
static Candidate candidate_of(const Bisector *bisector, const VariantSearch *search,
                              const char *version) {
  const gboolean installed = bisect_range_is_installed(bisector->range, version);
  const gboolean runs = probe_runs(bisector->probe, search->variant);
  const VersionResult *result = verdict_result(search->answer->verdict, version);
  const gboolean skipped = result && result->counts_as == COUNTS_AS_SKIPPED;
  // The cost is counted in trials, and a trial takes far longer when it is a compile.
  const gboolean at_hand =
      installed || (bisector->range->is_cheap && g_strcmp0(version, bisector->range->good) != 0);
  static const double in_runs[] = {100, 10}, in_compiles[] = {20, 0.5}; // to fetch, and at hand
  double cost = runs && !is_timed(bisector) ? in_runs[at_hand] : in_compiles[at_hand];
  if (bisector->probe->build && !bisector->probe->only_file)
    cost += BUILD_COST;
  // Always test a good bound that we inferred; only the user's is trusted.
  const gboolean must_try = bisector->options->versions && !strcmp(version, bisector->range->good);
  // What a version lacks may turn out to be its failure, once an older version has been tried.
  const gboolean may_fail = skipped && result->latest->kind == KIND_MISSING;
  const gboolean not_worth_it = skipped && !may_fail && (!installed || bisector->runner->packing);
  return (Candidate){.version = version,
                     .entry_cost = must_try ? 0 : cost,
                     .lost = list_has(search->attempted, version) ||
                             list_has(bisector->range->unavailable, version) || not_worth_it,
                     .must_run =
                         runs && !has_no_gpu(bisector, search) && !needs_no_run(bisector, search),
                     .confirmations = (int)json_get_integer(search->confirmations, version)};
}

// Commits are compared once the change is known to lie among few enough.
static void mark_untouched(const BisectRange *range, VariantSearch *search, Candidate *candidates) {
  const NextSteps *last = search->next;
  if (!search->after && range->versions->len <= MOST_COMPARED) {
    search->after = range->versions->pdata[0];
    search->by = range->versions->pdata[range->versions->len - 1];
  } else if (!search->after && last && last->between && last->between <= MOST_COMPARED) {
    search->after = last->after;
    search->by = last->by;
  }
  if (!search->after || !json_object_size(search->read_files))
    return;
  g_autoptr(GHashTable) untouched =
      bisect_range_untouched(range, search->read_files, search->after, search->by);
  for (guint i = 0; i < range->versions->len; i++)
    candidates[i].untouched = g_hash_table_contains(untouched, candidates[i].version);
}

// A version that passes is tried for long, since its failure may be rare. More often the probe just
// does not show the failure, so the user is told early.
static void warn_of_passes(const Bisector *bisector, VariantSearch *search) {
  const NextSteps *next = search->next;
  const VersionResult *result =
      next->awaited ? verdict_result(search->answer->verdict, next->awaited) : NULL;
  if (!result || result->passes < PASSES_BEFORE_TELLING || search->said_passes)
    return;
  search->said_passes = TRUE;
  progress_say("%s: %s has passed %d times. Trying it up to %d times, in case the failure is rare.",
               bisector->probe->name, result->version, result->passes, next->patience);
  progress_say(
      "If it should fail every time, press Ctrl-C and see `cubisect show %s %s`: the probe "
      "may need --flags, --args or --arch, or --symptom for a failure that it only prints.",
      bisector->probe->name, result->version);
}

static void take_likely_first(const Bisector *bisector, const VariantSearch *search) {
  const GPtrArray *likely = bisector->options->likely;
  g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(Step));
  for (guint i = 0; likely && i < likely->len; i++) {
    const char *version = likely->pdata[i];
    if (!verdict_result(search->answer->verdict, version) && !list_has(search->attempted, version))
      g_array_append_vals(steps, &(Step){version, 1, FALSE}, 1);
  }
  if (steps->len && search->next->steps->len) {
    g_array_unref(search->next->steps);
    search->next->steps = g_steal_pointer(&steps);
    search->next->between = 0;
  }
}

// Whether each step would only repeat a version.
static gboolean only_repeats(const VariantSearch *search) {
  for (guint i = 0; i < search->next->steps->len; i++)
    if (!verdict_result(search->answer->verdict,
                        g_array_index(search->next->steps, Step, i).version))
      return FALSE;
  return TRUE;
}

static void choose_steps(const Bisector *bisector, VariantSearch *search) {
  const BisectRange *range = bisector->range;
  const Probe *probe = bisector->probe;
  g_autofree Candidate *candidates = g_new0(Candidate, range->versions->len);
  gboolean all_installed = TRUE;
  for (guint i = 0; i < range->versions->len; i++) {
    candidates[i] = candidate_of(bisector, search, range->versions->pdata[i]);
    all_installed &= bisect_range_is_installed(range, candidates[i].version);
  }
  // A timed trial is many runs already, so it is repeated as sparingly as a compile.
  const gboolean runs = probe_runs(probe, search->variant) && !is_timed(bisector);
  const gboolean packed = bisector->runner->packing && probe_needs_gpu(probe, search->variant);
  const BisectOptions *options = bisector->options;
  const int usual_budget = runs ? RUN_BUDGET : COMPILE_BUDGET;
  const int allowance = options->allowance ? options->allowance : usual_budget;
  // Trials from earlier sweeps do not use up the budget. Those of a search by pack do, since it is
  // one search over many commands.
  const int budget = options->budget ? options->budget : allowance + (packed ? 0 : search->found);
  guint width_here = all_installed || range->is_cheap ? bisector->runner->threads : FETCHES_AT_ONCE;
  int pack_trials = probe->kind->launched ? PACK_KERNEL_TRIALS : PACK_PROGRAM_TRIALS;
  if (project_builds_in_parallel(probe))
    width_here = 1;
  if (is_timed(bisector)) {
    width_here = 1;
    pack_trials = PACK_TIMED_TRIALS;
  }
  const SearchInput input = {.candidates = candidates,
                             .length = range->versions->len,
                             .good = range->good,
                             .bad = range->bad,
                             .every =
                                 releases_cover(range->list) || range->versions->len <= LONG_AXIS,
                             .runs = runs,
                             .width = packed ? PACK_WIDTH : width_here,
                             .least_trials = packed ? pack_trials : 1,
                             .budget = budget};
  mark_untouched(range, search, candidates);
  next_steps_free(search->next);
  const NextSteps *next = search->next = bisect_next_steps(&input, search->answer->verdict);
  take_likely_first(bisector, search);
  if (options->is_guide && only_repeats(search))
    g_array_set_size(next->steps, 0);
  warn_of_passes(bisector, search);
  g_autofree char *state =
      next->between
          ? g_strdup_printf("%s:%s: the change is between %s and %s (versions left: %u; "
                            "steps left: about %.0f)",
                            probe->name, search->variant->name, next->after, next->by,
                            next->between, ceil(log(next->between + 1) / log(input.width + 1)))
          : NULL;
  if (state && g_strcmp0(state, search->said) != 0) {
    progress_say("%s", state);
    activity_set("range", json_text(state), TRUE);
    trial_set_text(&search->said, state);
  }
}

static void add_step_versions(const VariantSearch *search, GPtrArray *versions) {
  for (guint i = 0; i < search->next->steps->len; i++)
    list_add(versions, g_array_index(search->next->steps, Step, i).version);
}

static void make_tasks(const Bisector *bisector, VariantSearch *search, GPtrArray *tasks) {
  Line *line = search->line;
  g_autoptr(GPtrArray) versions = list_new();
  add_step_versions(search, versions);
  if (line)
    plan_add_tasks(bisector->plan, line, versions);
  for (guint i = 0; i < search->next->steps->len; i++) {
    const Step *step = &g_array_index(search->next->steps, Step, i);
    const VersionResult *result = verdict_result(search->answer->verdict, step->version);
    // A cached compile would be no new trial.
    const gboolean compile_counts = result && (result->passes || result->failures) &&
                                    (result->latest->stage == STAGE_COMPILE ||
                                     (result->latest->outcome == OUTCOME_WAITING && step->alone));
    list_add_once(search->attempted, step->version);
    json_count(search->confirmations, step->version, step->alone);
    for (guint n = 0; line && n < line->tasks->len; n++) {
      Task *task = line->tasks->pdata[n];
      if (task->request.trials ||
          strcmp(cell_version(task->asked, bisector->axis), step->version) != 0)
        continue;
      task->request.trials = (guint)step->trials;
      task->request.fresh_process = step->alone;
      task->request.recompile = compile_counts;
      task->request.compiles_at_once = task_runs(task) || task->is_timed
                                           ? 1
                                           : MIN(task->request.trials, bisector->runner->threads);
      g_ptr_array_add(tasks, task);
    }
  }
}

// A compile that fails may stop before it has read everything.
static void note_files_read(const Bisector *bisector, const VariantSearch *search) {
  const Line *line = bisector->range->is_cheap ? search->line : NULL;
  for (guint i = 0; line && i < line->tasks->len; i++) {
    const Task *task = line->tasks->pdata[i];
    if (!task->built || !task->built->probe->artifact)
      continue;
    g_autoptr(GPtrArray) files = cache_files(bisector->runner->cache, task->built->probe->key);
    const Install *commit = toolchain_get(task->toolchain, bisector->axis);
    files_read_add(search->read_files, commit->prefix, files);
  }
}

static gboolean has_work_for_gpu(const Bisector *bisector) {
  gboolean waits = FALSE, needs_runs = FALSE;
  FOR_EACH (Task, task, bisector->plan->tasks)
    waits |= task->waiting;
  FOR_EACH (VariantSearch, search, bisector->searches) {
    if (waits)
      read_verdict(bisector, search);
    needs_runs |= !needs_no_run(bisector, search);
  }
  return waits && needs_runs;
}

static gboolean install(Bisector *bisector, const GPtrArray *versions, GError **error) {
  gboolean fetches = FALSE;
  FOR_EACH (char, version, versions)
    fetches |= !bisect_range_is_installed(bisector->range, version);
  plan_remove_tasks(bisector->plan);
  return !fetches || (bisect_range_install(bisector->range, versions, error) &&
                      plan_installed(bisector, error));
}

static gboolean take_steps(Bisector *bisector, GError **error) {
  g_autoptr(GPtrArray) versions = list_new();
  FOR_EACH (VariantSearch, search, bisector->searches)
    add_step_versions(search, versions);
  if (!install(bisector, versions, error))
    return FALSE;
  const Plan *plan = bisector->plan;
  if (!plan->lines->len && plan->notes->len &&
      catalog_installed(bisector->range->catalog, bisector->range->list)->len)
    return error_set(error, "%s", (char *)plan->notes->pdata[0]);
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (VariantSearch, search, bisector->searches)
    make_tasks(bisector, search, tasks);
  if (!trial_runner_try(bisector->runner, tasks, FALSE, error))
    return FALSE;
  FOR_EACH (VariantSearch, search, bisector->searches)
    note_files_read(bisector, search);
  const char *pack = bisector->options->sweep.pack;
  return !pack || !has_work_for_gpu(bisector) ||
         pack_io_write(bisector->runner, plan, pack, &bisector->packed, error);
}

// Reads each verdict and chooses its next steps. Gives a number that grows whenever a round
// achieves anything.
static gboolean plan_round(Bisector *bisector, gint64 *achieved, GError **error) {
  *achieved = 0;
  FOR_EACH (VariantSearch, search, bisector->searches) {
    const gboolean first = !search->answer;
    read_verdict(bisector, search);
    int trials = 0;
    FOR_EACH (VersionResult, result, search->answer->verdict->results)
      trials += result->passes + result->failures;
    search->found = first ? trials : search->found;
    choose_steps(bisector, search);
    *achieved += trials + (gint64)search->attempted->len;
  }
  return db_check(bisector->runner->db, error);
}

// Without a GPU a search can still find a failure to compile, and some programs need none. Until it
// has seen either, it fetches only the version that is most likely to show a failure.
static void limit_steps_without_gpu(const Bisector *bisector, const VariantSearch *search) {
  const BisectRange *range = bisector->range;
  const char *likeliest =
      range->bad ? range->bad : range->versions->pdata[range->versions->len - 1];
  GArray *steps = search->next->steps;
  for (guint i = steps->len; i-- > 0;) {
    const char *version = g_array_index(steps, Step, i).version;
    if (!bisect_range_is_installed(range, version) && strcmp(version, likeliest) != 0)
      g_array_remove_index(steps, i);
  }
}

static gboolean search(Bisector *bisector, GError **error) {
  for (gint64 before = -1, achieved = 0; !bisector->packed; before = achieved) {
    if (!plan_round(bisector, &achieved, error))
      return FALSE;
    gboolean more = FALSE;
    FOR_EACH (VariantSearch, search, bisector->searches) {
      if (lacks_gpu(bisector, search))
        limit_steps_without_gpu(bisector, search);
      more |= search->next->steps->len > 0;
    }
    if (!more || achieved == before)
      return TRUE;
    if (!take_steps(bisector, error))
      return FALSE;
  }
  return TRUE;
}

static const char *given_baseline(const Bisector *bisector) {
  return bisector->options->baseline ? bisector->options->baseline : bisector->range->good;
}

// Takes the first of `versions` that can be installed and works, or failing that the last.
static gboolean take_baseline(Bisector *bisector, VariantSearch *search, const GPtrArray *versions,
                              GError **error) {
  gboolean works = FALSE;
  for (guint i = 0; i < versions->len && !works; i++) {
    g_autoptr(GPtrArray) one = list_of_one(versions->pdata[i]);
    trial_set_text(&search->baseline, versions->pdata[i]);
    if (!install(bisector, one, error) ||
        (search->line && !baseline_choice_try(bisector->runner, bisector->plan, search->line,
                                              search->baseline, &works, error)))
      return FALSE;
  }
  g_ptr_array_set_size(search->attempted, 0);
  json_object_clear(search->confirmations);
  return TRUE;
}

static gboolean choose_baseline(Bisector *bisector, VariantSearch *search, GError **error) {
  const GPtrArray *all = bisector->range->versions;
  g_autoptr(GPtrArray) versions = NULL;
  if (given_baseline(bisector))
    versions = list_of_one(given_baseline(bisector));
  else if (search->line)
    versions = baseline_choice_list(bisector->runner, bisector->plan, search->line, all,
                                    &(gboolean){FALSE});
  return take_baseline(bisector, search, versions ? versions : all, error);
}

// Unless the user has named the baseline, the search starts again from any version that is faster.
static gboolean search_slowdown(Bisector *bisector, GError **error) {
  FOR_EACH (VariantSearch, each, bisector->searches)
    if (!choose_baseline(bisector, each, error))
      return FALSE;
  for (int moves = 0; search(bisector, error); moves++) {
    gboolean has_moved = FALSE;
    FOR_EACH (VariantSearch, each, bisector->searches) {
      const char *faster = each->answer->verdict->faster;
      if (!faster || given_baseline(bisector) || bisector->packed || moves == MOST_BASELINE_MOVES)
        continue;
      g_autoptr(GPtrArray) one = list_of_one(faster);
      if (!take_baseline(bisector, each, one, error))
        return FALSE;
      has_moved = TRUE;
    }
    if (!has_moved)
      return TRUE;
  }
  return FALSE;
}

// Why a search that did not reach its end gives no answer. The caller frees it.
static char *why_unfinished(const Bisector *bisector, const VariantSearch *search, Doubt *doubt) {
  const BisectRange *range = bisector->range;
  const NextSteps *next = search->next;
  const VersionResult *bad = verdict_result(search->answer->verdict, range->bad ? range->bad : "");
  const gboolean typed = !bisector->options->versions;
  const char *as_good = typed ? "--good " : "", *as_bad = typed ? "--bad " : "";
  *doubt = DOUBT_WAITING;
  if (lacks_gpu(bisector, search) && (!bad || bad->counts_as == COUNTS_AS_WAITING))
    return NULL;
  *doubt = bad && bad->counts_as == COUNTS_AS_ERROR ? DOUBT_STALLED : DOUBT_BOUNDS;
  if (next->ending == SEARCH_END_BAD_PASSES && bad)
    return g_strdup_printf("%s%s passed all its %d trials.", as_bad, range->bad, bad->passes);
  if (next->ending == SEARCH_END_GOOD_FAILS)
    return g_strdup_printf("%s%s fails.", as_good, range->good);
  if (next->ending == SEARCH_END_BAD_UNTESTABLE)
    return g_strdup_printf("%s%s does not show the failure: %s", as_bad, range->bad,
                           bad ? bad->latest->reason : "it could not be installed");
  *doubt = bisector->packed || lacks_gpu(bisector, search) ? DOUBT_WAITING : DOUBT_STALLED;
  if (next->ending == SEARCH_END_BUDGET)
    *doubt = DOUBT_BUDGET;
  return next->after ? g_strdup_printf("The change is between %s and %s.", next->after, next->by)
                     : NULL;
}

static void conclude(const Bisector *bisector, Bisection *bisection) {
  bisection->installs += bisector->range->installs;
  bisection->packed += bisector->packed;
  FOR_EACH (VariantSearch, search, bisector->searches) {
    Verdict *verdict = search->answer->verdict;
    if (search->next->ending != SEARCH_END_ANSWERED) {
      g_free(search->answer->note);
      search->answer->note = why_unfinished(bisector, search, &verdict->doubt);
      verdict->status = STATUS_INCONCLUSIVE;
    }
    GPtrArray *unseen = list_new();
    FOR_EACH (char, version, bisector->range->order->versions)
      if (!verdict_result(verdict, version))
        list_add(unseen, version);
    g_ptr_array_add(bisection->results,
                    STRUCT_NEW(BisectResult, .answer = g_steal_pointer(&search->answer),
                               .unseen = unseen, .left = search->next->between,
                               .subjects = json_object(), .followed = LIST_OF(bisect_result_free),
                               .not_followed = list_new()));
  }
}

static VariantSearch *variant_search_new(const Bisector *bisector, const Variant *variant) {
  VariantSearch *search = STRUCT_NEW(
      VariantSearch, .variant = variant, .row = probe_row_new(bisector->probe, variant),
      .attempted = list_new(), .confirmations = json_object(), .read_files = json_object());
  if (bisector->options->is_experiment) {
    g_free(search->row->probe);
    search->row->probe = g_strconcat(bisector->probe->name, ROW_EXPERIMENT, NULL);
  }
  row_inputs_save_row(bisector->runner->db, search->row, bisector->probe, bisector->runner->run);
  return search;
}

gboolean bisect_run(TrialRunner *runner, const Probe *probe, const BisectOptions *options,
                    Bisection *bisection, GError **error) {
  runner->packing = options->sweep.pack != NULL;
  runner->usual = FALSE;
  const char *axis = options->axis ? options->axis : probe->uses->pdata[0];
  if (!strcmp(axis, AXIS_DRIVER) && runner->packing)
    return driver_refuse_pack(error);
  if (!strcmp(axis, AXIS_DRIVER) && probe->slowdown.percent > 0)
    return error_set(error, NO_SLOWDOWN_OF_DRIVERS);
  const Machine *machine =
      probe_axes_check(runner->home, axis, error) ? trial_runner_machine(runner, error) : NULL;
  if (!machine)
    return FALSE;
  const char *list = axis_version_list(axis, probe_toolkits(probe));
  g_autoptr(BisectRange) range =
      options->versions ? bisect_range_along(runner->home, machine, list, options->versions,
                                             options->good, options->bad)
                        : bisect_range_open(runner->home, machine, list, options->source,
                                            options->good, options->bad, error);
  if (!range)
    return FALSE;
  g_autoptr(GPtrArray) searches = LIST_OF(variant_search_free);
  Bisector bisector = {runner, probe, options, axis, range, .searches = searches};
  const Variant *only = options->sweep.plan.variant;
  db_begin(runner->db);
  FOR_EACH (Variant, variant, probe->variants)
    if (!only || variant == only)
      g_ptr_array_add(searches, variant_search_new(&bisector, variant));
  activity_set("bisecting", json_text(probe->name), TRUE);
  const gboolean searched = db_commit(runner->db, error) && plan_installed(&bisector, error) &&
                            (is_timed(&bisector) ? search_slowdown : search)(&bisector, error);
  plan_free(bisector.plan);
  activity_set("range", json_null(), FALSE);
  activity_set("bisecting", json_null(), TRUE);
  if (searched)
    conclude(&bisector, bisection);
  return searched;
}
