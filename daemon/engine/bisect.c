#include "engine/bisect.h"

#include "base/activity.h"
#include "base/error.h"
#include "base/list.h"
#include "base/progress.h"
#include "build/cache.h"
#include "catalog/axis.h"
#include "catalog/footprint.h"
#include "catalog/releases.h"
#include "db/rows.h"
#include "db/trials.h"
#include "engine/carry.h"
#include "engine/driver_choice.h"
#include "engine/range.h"
#include "search/bisect.h"

#include <math.h>
#include <string.h>

enum {
  RUN_BUDGET = 10000,
  COMPILE_BUDGET = 500,
  FETCHES_AT_ONCE = 2,
  PACK_WIDTH = 7, // a trip to the GPU is dearer than anything in it
  PACK_KERNEL_TRIALS = 30,
  PACK_PROGRAM_TRIALS = 3,
  LONG_AXIS = 32,
  PASSES_BEFORE_TELLING = 4,
  MOST_COMPARED = 5000, // commits, each with its parent
};

// The search for one variant.
typedef struct {
  const Variant *variant;
  Row *row;
  GPtrArray *attempted;   // versions that this command has tried
  json_t *confirmations;  // version -> how often it has asked for a fresh process
  json_t *footprint;      // of its compiles on a git axis,
  const char *after, *by; // and the commits that it is compared over; or NULL
  Entry *entry;
  Advice *advice;
  int found;            // trials that were there when this command began
  gboolean said_passes; // it has told the user that a version keeps passing
  char *said;           // the last range that was printed
} Thread;

typedef struct {
  Bench *bench;
  Probe *probe;
  const BisectOptions *options;
  const char *axis;
  Range *range;
  GPtrArray *threads;
  guint packed;
} Bisector;

static void thread_free(Thread *thread) {
  row_free(thread->row);
  g_ptr_array_unref(thread->attempted);
  json_decref(thread->confirmations);
  json_decref(thread->footprint);
  advice_free(thread->advice);
  entry_free(thread->entry);
  g_free(thread->said);
  g_free(thread);
}

void bisection_free(Bisection *bisection) {
  if (!bisection)
    return;
  g_ptr_array_unref(bisection->entries);
  g_ptr_array_unref(bisection->unseen);
  g_free(bisection);
}

// A task for every installed version. Only those that the search asks for are tried.
static Plan *plan_installed(const Bisector *bisector, GError **error) {
  g_autoptr(GPtrArray) probes = g_ptr_array_new();
  g_ptr_array_add(probes, bisector->probe);
  Plan *plan =
      plan_make(probes, bisector->range->catalog, executor_machine(bisector->bench->executor),
                &bisector->options->sweep.plan, error);
  for (guint i = 0; plan && i < plan->rows->len; i++) // the plan has every variant's row, or none
    ((Row *)plan->rows->pdata[i])->id = ((Thread *)bisector->threads->pdata[i])->row->id;
  return plan;
}

static const Line *line_of(const Bisector *bisector, const Plan *plan, const Thread *thread) {
  FOR_EACH (Line, line, plan->lines)
    if (line->row->id == thread->row->id && !strcmp(line->axis, bisector->axis))
      return line;
  return NULL;
}

// The conditions under which trials count: this machine's or, for a pack, the latest GPU's.
static Cell *conditions_of(const Bisector *bisector, const Line *line, const GPtrArray *records) {
  if (!line)
    return cell_new(0);
  const Task *task = line->tasks->pdata[0];
  Cell *like = cell_copy(task->cell);
  if (!bisector->bench->packing || !task_needs_gpu(task)) {
    bench_stamp(bisector->bench, task, like);
    return like;
  }
  records_stamp_latest(records, like);
  return like;
}

static void read_verdict(const Bisector *bisector, const Plan *plan, Thread *thread) {
  g_autoptr(GPtrArray) records = trials_records(bisector->bench->db, thread->row->id);
  range_keep_current(bisector->range, bisector->axis, records);
  g_autoptr(Cell) like = conditions_of(bisector, line_of(bisector, plan, thread), records);
  entry_free(thread->entry);
  thread->entry = entry_new(bisector->bench->db, thread->row, records,
                            series_under(records, bisector->axis, bisector->range->order, like),
                            bisector->range->bad);
}

static gboolean has_no_gpu(const Bisector *bisector, const Thread *thread) {
  return probe_needs_gpu(bisector->probe, thread->variant) && !bisector->bench->packing &&
         executor_machine(bisector->bench->executor)->state == GPU_ABSENT;
}

// Whether the want of a GPU has kept the search from any evidence.
static gboolean lacks_gpu(const Bisector *bisector, const Thread *thread) {
  g_autoptr(GPtrArray) tested = verdict_versions(thread->entry->verdict, STANDINGS_TESTED);
  return has_no_gpu(bisector, thread) && !tested->len;
}

// Whether the failure that is sought is one to compile, so that nothing needs to run.
static gboolean needs_no_run(const Bisector *bisector, const Thread *thread) {
  const Verdict *verdict = thread->entry->verdict;
  // With no --bad, the newest version that has been tried stands in for it.
  const Reading *bad = NULL;
  if (bisector->range->bad)
    bad = verdict_reading(verdict, bisector->range->bad);
  else if (verdict->readings->len)
    bad = verdict->readings->pdata[verdict->readings->len - 1];
  return bad && bad->failures && verdict->stage == STAGE_COMPILE;
}

// A version that gave no evidence gets one chance a command. A skip is not worth a fetch or a trip.
static Candidate candidate_of(const Bisector *bisector, const Thread *thread, const char *version) {
  const gboolean installed = range_is_installed(bisector->range, version);
  const gboolean runs = probe_runs(bisector->probe, thread->variant);
  const Reading *reading = verdict_reading(thread->entry->verdict, version);
  const gboolean skipped = reading && reading->standing == STANDING_SKIPPED;
  // Counted in trials, which are far dearer when each is a compile.
  const gboolean at_hand =
      installed || (bisector->range->is_cheap && g_strcmp0(version, bisector->range->good) != 0);
  const double cost = runs ? (at_hand ? 10 : 100) : (at_hand ? 0.5 : 20);
  // The search takes a dear good bound on trust, which only a user's deserves.
  const gboolean must_try = bisector->options->line && !strcmp(version, bisector->range->good);
  // What a version lacks may turn out to be its failure, once an older version has been tried.
  const gboolean may_fail = skipped && reading->latest->kind == KIND_MISSING;
  const gboolean not_worth_it = skipped && !may_fail && (!installed || bisector->bench->packing);
  return (Candidate){.version = version,
                     .entry_cost = must_try ? 0 : cost,
                     .lost = list_has(thread->attempted, version) ||
                             list_has(bisector->range->unavailable, version) || not_worth_it,
                     .must_run =
                         runs && !has_no_gpu(bisector, thread) && !needs_no_run(bisector, thread),
                     .confirmations = (int)json_get_integer(thread->confirmations, version)};
}

// Commits are compared once the change is known to lie among few enough.
static void mark_idle(const Range *range, Thread *thread, Candidate *candidates) {
  const Advice *last = thread->advice;
  if (!thread->after && range->versions->len <= MOST_COMPARED) {
    thread->after = range->versions->pdata[0];
    thread->by = range->versions->pdata[range->versions->len - 1];
  } else if (!thread->after && last && last->between && last->between <= MOST_COMPARED) {
    thread->after = last->after;
    thread->by = last->by;
  }
  if (!thread->after || !json_object_size(thread->footprint))
    return;
  g_autoptr(GHashTable) untouched =
      range_untouched(range, thread->footprint, thread->after, thread->by);
  for (guint i = 0; i < range->versions->len; i++)
    candidates[i].idle = g_hash_table_contains(untouched, candidates[i].version);
}

// A failure may be rare, so passing is tried for long; but more often the probe just does not show
// it.
static void tell_of_passes(const Bisector *bisector, Thread *thread) {
  const Advice *advice = thread->advice;
  const Reading *reading =
      advice->awaited ? verdict_reading(thread->entry->verdict, advice->awaited) : NULL;
  if (!reading || reading->passes < PASSES_BEFORE_TELLING || thread->said_passes)
    return;
  thread->said_passes = TRUE;
  progress_say("%s: %s has passed %d times. Trying it up to %d times, in case the failure is rare.",
               bisector->probe->name, reading->version, reading->passes, advice->patience);
  progress_say(
      "If it should fail every time, press Ctrl-C and see `cubisect show %s %s`: the probe "
      "may need --flags, --args or --arch, or --symptom for a failure that it only prints.",
      bisector->probe->name, reading->version);
}

static void advise(const Bisector *bisector, Thread *thread) {
  const Range *range = bisector->range;
  const Probe *probe = bisector->probe;
  g_autofree Candidate *candidates = g_new0(Candidate, range->versions->len);
  gboolean all_installed = TRUE;
  for (guint i = 0; i < range->versions->len; i++) {
    candidates[i] = candidate_of(bisector, thread, range->versions->pdata[i]);
    all_installed &= range_is_installed(range, candidates[i].version);
  }
  const gboolean runs = probe_runs(probe, thread->variant);
  const gboolean travels = bisector->bench->packing && probe_needs_gpu(probe, thread->variant);
  const BisectOptions *options = bisector->options;
  const int allowance = options->allowance ? options->allowance
                        : runs             ? RUN_BUDGET
                                           : COMPILE_BUDGET;
  // Nights of sweeps must not use it up; but a search by pack is one search over many commands.
  const int budget = options->budget ? options->budget : allowance + (travels ? 0 : thread->found);
  const gboolean cheap = all_installed || range->is_cheap;
  const Quest quest = {.candidates = candidates,
                       .length = range->versions->len,
                       .good = range->good,
                       .bad = range->bad,
                       .every = releases_cover(range->list) || range->versions->len <= LONG_AXIS,
                       .runs = runs,
                       .width = travels ? PACK_WIDTH
                                : cheap ? bisector->bench->threads
                                        : FETCHES_AT_ONCE,
                       .least_trials = !travels                     ? 1
                                       : probe->form == FORM_KERNEL ? PACK_KERNEL_TRIALS
                                                                    : PACK_PROGRAM_TRIALS,
                       .budget = budget};
  mark_idle(range, thread, candidates);
  advice_free(thread->advice);
  const Advice *advice = thread->advice = bisect_advise(&quest, thread->entry->verdict);
  tell_of_passes(bisector, thread);
  g_autofree char *state =
      advice->between
          ? g_strdup_printf("%s:%s: after %s, by %s: %u between, about %.0f steps left",
                            probe->name, thread->variant->name, advice->after, advice->by,
                            advice->between, ceil(log(advice->between + 1) / log(quest.width + 1)))
          : NULL;
  if (state && g_strcmp0(state, thread->said) != 0) {
    progress_say("%s", state);
    activity_set("range", json_text(state), TRUE);
    trial_set_text(&thread->said, state);
  }
}

static void choose_tasks(const Bisector *bisector, const Plan *plan, Thread *thread,
                         GPtrArray *tasks) {
  const Line *line = line_of(bisector, plan, thread);
  for (guint i = 0; i < thread->advice->steps->len; i++) {
    const Step *step = &g_array_index(thread->advice->steps, Step, i);
    const Reading *reading = verdict_reading(thread->entry->verdict, step->version);
    // A cached compile would be no new trial.
    const gboolean compile_counts = reading && (reading->passes || reading->failures) &&
                                    (reading->latest->stage == STAGE_COMPILE ||
                                     (reading->latest->outcome == OUTCOME_WAITING && step->alone));
    list_add_once(thread->attempted, step->version);
    json_count(thread->confirmations, step->version, step->alone);
    for (guint n = 0; line && n < line->tasks->len; n++) {
      Task *task = line->tasks->pdata[n];
      if (task->trials || strcmp(cell_version(task->asked, bisector->axis), step->version) != 0)
        continue;
      task->trials = (guint)step->trials;
      task->alone = step->alone;
      task->afresh = compile_counts;
      task->compiles = task_runs(task) ? 1 : MIN(task->trials, bisector->bench->threads);
      g_ptr_array_add(tasks, task);
    }
  }
}

// A compile that fails may stop before it has read everything.
static void note_footprint(const Bisector *bisector, const Plan *plan, const Thread *thread) {
  const Line *line = bisector->range->is_cheap ? line_of(bisector, plan, thread) : NULL;
  for (guint i = 0; line && i < line->tasks->len; i++) {
    const Task *task = line->tasks->pdata[i];
    if (!task->built || !task->built->probe->artifact)
      continue;
    g_autoptr(GPtrArray) files = cache_files(bisector->bench->home->cache, task->built->probe->key);
    const Install *commit = g_hash_table_lookup(task->installs, bisector->axis);
    footprint_add(thread->footprint, commit->prefix, files);
  }
}

static gboolean has_work_for_gpu(const Bisector *bisector, const Plan *plan) {
  gboolean waits = FALSE, needs_runs = FALSE;
  FOR_EACH (Task, task, plan->tasks)
    waits |= task->waiting;
  FOR_EACH (Thread, thread, bisector->threads) {
    if (waits)
      read_verdict(bisector, plan, thread);
    needs_runs |= !needs_no_run(bisector, thread);
  }
  return waits && needs_runs;
}

static gboolean take_steps(Bisector *bisector, GError **error) {
  g_autoptr(GPtrArray) versions = list_new();
  FOR_EACH (Thread, thread, bisector->threads)
    for (guint i = 0; i < thread->advice->steps->len; i++)
      list_add(versions, g_array_index(thread->advice->steps, Step, i).version);
  g_autoptr(Plan) plan =
      range_install(bisector->range, versions, error) ? plan_installed(bisector, error) : NULL;
  if (!plan)
    return FALSE;
  if (!plan->lines->len && plan->notes->len &&
      catalog_installed(bisector->range->catalog, bisector->range->list)->len)
    return error_set(error, "%s", (char *)plan->notes->pdata[0]);
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  FOR_EACH (Thread, thread, bisector->threads)
    choose_tasks(bisector, plan, thread, tasks);
  if (!bench_try(bisector->bench, tasks, FALSE, error))
    return FALSE;
  FOR_EACH (Thread, thread, bisector->threads)
    note_footprint(bisector, plan, thread);
  const char *pack = bisector->options->sweep.pack;
  return !pack || !has_work_for_gpu(bisector, plan) ||
         carry_pack(bisector->bench, plan, pack, &bisector->packed, error);
}

// Reads each verdict and its advice. Gives a number that grows whenever a round achieves anything.
static gboolean consult(Bisector *bisector, gint64 *achieved, GError **error) {
  g_autoptr(Plan) plan = plan_installed(bisector, error);
  if (!plan)
    return FALSE;
  *achieved = 0;
  FOR_EACH (Thread, thread, bisector->threads) {
    const gboolean first = !thread->entry;
    read_verdict(bisector, plan, thread);
    int trials = 0;
    FOR_EACH (Reading, reading, thread->entry->verdict->readings)
      trials += reading->passes + reading->failures;
    thread->found = first ? trials : thread->found;
    advise(bisector, thread);
    *achieved += trials + (gint64)thread->attempted->len;
  }
  return db_check(bisector->bench->db, error);
}

// Without a GPU a search can still find a failure to compile, and some programs need none. Until it
// has seen either, it fetches only the version that is most likely to show a failure.
static void limit_steps_without_gpu(const Bisector *bisector, const Thread *thread) {
  const Range *range = bisector->range;
  const char *likeliest =
      range->bad ? range->bad : range->versions->pdata[range->versions->len - 1];
  GArray *steps = thread->advice->steps;
  for (guint i = steps->len; i-- > 0;) {
    const char *version = g_array_index(steps, Step, i).version;
    if (!range_is_installed(range, version) && strcmp(version, likeliest) != 0)
      g_array_remove_index(steps, i);
  }
}

static gboolean search(Bisector *bisector, GError **error) {
  for (gint64 before = -1, achieved = 0; !bisector->packed; before = achieved) {
    if (!consult(bisector, &achieved, error))
      return FALSE;
    gboolean more = FALSE;
    FOR_EACH (Thread, thread, bisector->threads) {
      if (lacks_gpu(bisector, thread))
        limit_steps_without_gpu(bisector, thread);
      more |= thread->advice->steps->len > 0;
    }
    if (!more || achieved == before)
      return TRUE;
    if (!take_steps(bisector, error))
      return FALSE;
  }
  return TRUE;
}

// Why a search that did not reach its end gives no answer. The caller frees it.
static char *why_unfinished(const Bisector *bisector, const Thread *thread, Doubt *doubt) {
  const Range *range = bisector->range;
  const Advice *advice = thread->advice;
  const Reading *bad = verdict_reading(thread->entry->verdict, range->bad ? range->bad : "");
  const gboolean typed = !bisector->options->line;
  const char *as_good = typed ? "--good " : "", *as_bad = typed ? "--bad " : "";
  *doubt = DOUBT_WAITING;
  if (lacks_gpu(bisector, thread) && (!bad || bad->standing == STANDING_WAITING))
    return NULL;
  *doubt = DOUBT_BOUNDS;
  if (advice->ending == ENDING_BAD_PASSES && bad)
    return g_strdup_printf("%s%s passed all its %d trials.", as_bad, range->bad, bad->passes);
  if (advice->ending == ENDING_GOOD_FAILS)
    return g_strdup_printf("%s%s fails.", as_good, range->good);
  if (advice->ending == ENDING_BAD_UNTESTABLE)
    return g_strdup_printf("%s%s does not show the failure: %s", as_bad, range->bad,
                           bad ? bad->latest->reason : "it could not be installed");
  *doubt = advice->ending == ENDING_BUDGET                   ? DOUBT_BUDGET
           : bisector->packed || lacks_gpu(bisector, thread) ? DOUBT_WAITING
                                                             : DOUBT_STALLED;
  return advice->after
             ? g_strdup_printf("The change is after %s, by %s.", advice->after, advice->by)
             : NULL;
}

static Bisection *conclude(const Bisector *bisector) {
  Bisection *bisection = g_new0(Bisection, 1);
  *bisection = (Bisection){LIST_OF(entry_free), LIST_OF(g_ptr_array_unref),
                           bisector->range->installs, bisector->packed};
  FOR_EACH (Thread, thread, bisector->threads) {
    Verdict *verdict = thread->entry->verdict;
    if (thread->advice->ending != ENDING_ANSWERED) {
      g_free(thread->entry->note);
      thread->entry->note = why_unfinished(bisector, thread, &verdict->doubt);
      verdict->status = STATUS_INCONCLUSIVE;
    }
    GPtrArray *unseen = list_new();
    FOR_EACH (char, version, bisector->range->order->versions)
      if (!verdict_reading(verdict, version))
        list_add(unseen, version);
    g_ptr_array_add(bisection->unseen, unseen);
    g_ptr_array_add(bisection->entries, g_steal_pointer(&thread->entry));
  }
  return bisection;
}

gboolean bisect_add_axis(const Home *home, Probe *probe, const char *axis, GError **error) {
  if (strcmp(axis, AXIS_TOOLKIT) != 0 && strcmp(axis, AXIS_DRIVER) != 0 && !axis_is_derived(axis) &&
      !list_has(config_axes(home->config), axis))
    return error_set(error, "there is no [axis %s] in %s", axis, config_path(home->config));
  if (list_has(probe->uses, axis))
    return TRUE;
  // A script that names no axis is given a toolkit if there is one, but must not wait for one.
  g_autoptr(Catalog) catalog = probe->toolkit_assumed ? catalog_new(home) : NULL;
  if (catalog && !catalog_installed(catalog, probe_toolkits(probe))->len)
    g_ptr_array_set_size(probe->uses, 0);
  list_add(probe->uses, axis);
  return TRUE;
}

static gboolean choose_axis(Bisector *bisector, GError **error) {
  const Home *home = bisector->bench->home;
  const char *axis = bisector->axis =
      bisector->options->axis ? bisector->options->axis : bisector->probe->uses->pdata[0];
  if (!strcmp(axis, AXIS_DRIVER) && bisector->bench->packing)
    return driver_refuse_pack(error);
  return bisect_add_axis(home, bisector->probe, axis, error);
}

Bisection *bisect_run(Bench *bench, Probe *probe, const BisectOptions *options, GError **error) {
  bench->packing = options->sweep.pack != NULL;
  bench->usual = FALSE;
  g_autoptr(GPtrArray) threads = LIST_OF(thread_free);
  FOR_EACH (Variant, variant, probe->variants) {
    Thread *thread = g_new0(Thread, 1);
    *thread = (Thread){.variant = variant,
                       .row = plan_row_of(probe, variant),
                       .attempted = list_new(),
                       .confirmations = json_object(),
                       .footprint = json_object()};
    g_ptr_array_add(threads, thread);
  }
  Bisector bisector = {.bench = bench, .probe = probe, .options = options, .threads = threads};
  const Machine *machine = choose_axis(&bisector, error) ? bench_machine(bench, error) : NULL;
  if (!machine)
    return NULL;
  const char *list = plan_list_of(bisector.axis, probe_toolkits(probe));
  g_autoptr(Range) range = options->line ? range_along(bench->home, machine, list, options->line,
                                                       options->good, options->bad)
                                         : range_open(bench->home, machine, list, options->source,
                                                      options->good, options->bad, error);
  if (!range)
    return NULL;
  bisector.range = range;
  db_begin(bench->db);
  FOR_EACH (Thread, thread, threads)
    rows_save(bench->db, thread->row, bench->run);
  activity_set("bisecting", json_text(probe->name), TRUE);
  const gboolean searched = db_commit(bench->db, error) && search(&bisector, error);
  activity_set("range", json_null(), FALSE);
  activity_set("bisecting", json_null(), TRUE);
  return searched ? conclude(&bisector) : NULL;
}
