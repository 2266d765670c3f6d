// A round compiles its tasks on every core, and then runs them as one batch for each driver.
//
// A compile that passes is stored only if no run will speak for it. Tasks that differ only in their
// driver share one compile. A compile that errs is repeated once with the machine to itself, and
// only that second outcome is stored. While threads compile, `lock` guards the database.
#include "engine/trial_runner.h"

#include "base/activity.h"
#include "base/digest.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/stop.h"
#include "build/cache.h"
#include "build/cache_trim.h"
#include "build/timed_build.h"
#include "catalog/store.h"
#include "db/retractions.h"
#include "db/runs.h"
#include "db/trials.h"
#include "engine/driver_choice.h"
#include "engine/gpu_sharing.h"
#include "engine/jobs.h"
#include "engine/row_inputs.h"

enum { MOST_UNCOMMITTED = 2000 };

typedef struct {
  Task *task;
  Reuse reuse;
} Compile;

// One call of trial_runner_try().
typedef struct {
  TrialRunner *runner;
  gboolean again, retry;
  GPtrArray *erred;    // Compile: to make again, one at a time
  GPtrArray *running;  // tasks, by job
  GHashTable *lacking; // a task -> the trial in which it lacked a library
  guint uncommitted;
} Round;

#define IN_MEMORY ":memory:"

static TrialRunner *runner_new(const Home *home, guint threads, gboolean here, gboolean temporary,
                               GError **error) {
  TrialRunner *runner = g_new0(TrialRunner, 1);
  runner->home = home;
  runner->temporary = temporary;
  runner->pools = gpu_pool_list(home, here);
  runner->visited = LIST_OF(drivers_free);
  runner->threads =
      threads ? threads : (guint)config_get_number(home->config, "jobs", parallel_cores());
  g_mutex_init(&runner->lock);
  if (home_prepare(home, error) && (runner->scratch = scratch_new(home->temp, error))) {
    activity_publish(runner->scratch->path);
    trial_runner_use_pool(runner, 0);
    runner->cache =
        temporary ? scratch_subdir(runner->scratch->path, error) : g_strdup(home->cache);
    if (runner->cache &&
        (runner->db = db_open(temporary ? IN_MEMORY : home->database, DB_WRITE, error)) &&
        (runner->builder = builder_new(home, runner->cache, runner->scratch->path, error))) {
      retractions_finish(runner->db);
      runner->run = runs_new_mark(runner->db);
      return runner;
    }
  }
  trial_runner_close(runner);
  return NULL;
}

TrialRunner *trial_runner_open(const Home *home, guint threads, gboolean here, GError **error) {
  return runner_new(home, threads, here, FALSE, error);
}

TrialRunner *trial_runner_open_temporary(const TrialRunner *parent, GError **error) {
  executor_rest(parent->executor); // a GPU in exclusive mode serves one process
  return runner_new(parent->home, parent->threads, TRUE, TRUE, error);
}

gboolean trial_runner_forget(TrialRunner *runner, GError **error) {
  db_close(runner->db);
  runner->db = db_open(IN_MEMORY, DB_WRITE, error);
  return runner->db != NULL;
}

void trial_runner_close(TrialRunner *runner) {
  if (!runner)
    return;
  activity_publish(NULL);
  db_close(runner->db);
  UNREF_LISTS(runner->visited, runner->pools);
  builder_free(runner->builder);
  scratch_free(runner->scratch);
  const gint64 growth = cache_take_growth();
  if (!runner->temporary)
    cache_trim(runner->home, growth);
  g_mutex_clear(&runner->lock);
  FREE_ALL(runner->cache, runner);
}

const Machine *trial_runner_machine(const TrialRunner *runner, GError **error) {
  const char *failure = executor_failure(runner->executor);
  if (failure || stop_requested())
    error_set(error, "%s", stop_requested() ? "stopped" : failure);
  return failure || stop_requested() ? NULL : executor_machine(runner->executor);
}

// `asked` is the task's own number, or 0.
static guint trials_wanted(const TrialRunner *runner, const Task *task, guint asked) {
  if (asked)
    return asked;
  return runner->trials ? runner->trials : task->spec.probe->trials;
}

guint trial_runner_trials_for(const TrialRunner *runner, const Task *task) {
  return trials_wanted(runner, task, task->request.trials);
}

void trial_runner_stamp(TrialRunner *runner, const Task *task, Cell *cell) {
  if (task_meets_driver(task))
    drivers_stamp(runner->drivers, task->compat, cell);
}

// Opens a transaction if none is open. Commits are few because they cost more than a kernel does.
static void begin_writing(Round *round) {
  if (!round->uncommitted++)
    db_begin(round->runner->db);
}

static void commit(Round *round) {
  if (round->uncommitted)
    db_commit(round->runner->db, NULL); // a failure sticks, and is reported when the round ends
  round->uncommitted = 0;
}

static void save_cell(Round *round, const Task *task, Cell *cell) {
  TrialRunner *runner = round->runner;
  begin_writing(round);
  cell->row = task->row->id;
  cells_save(runner->db, cell, runner->run);
  if (runner->usual)
    cells_mark_usual(runner->db, cell, runner->run);
}

static void store_trial(Round *round, Task *task, Cell *cell, const Trial *trial) {
  TrialRunner *runner = round->runner;
  save_cell(round, task, cell);
  trials_add(runner->db, cell, trial, runner->run);
  if (!task->shown || outcome_outranks(trial->outcome, task->shown->outcome)) {
    trial_free(task->shown);
    task->shown = trial_copy(trial);
  }
}

static void set_aside(Round *round, Task *task, Outcome outcome, const char *reason) {
  g_autoptr(Trial) trial = trial_new(STAGE_COMPILE);
  trial_set_aside(trial, outcome, "%s", reason);
  if (outcome == OUTCOME_SKIP) { // the same reason every night is one trial
    g_autofree char *uid = digest_bytes(reason, strlen(reason));
    trial_set_text(&trial->uid, uid);
  }
  store_trial(round, task, task->cell, trial);
}

static gboolean is_compiled(const Task *task) {
  const ProbeKind *kind = task->spec.probe->kind;
  return kind->has_tree || (task->spec.toolkit && kind->compiled);
}

static gboolean ready_to_run(const Task *task) {
  return !task->skip_reason && task_runs(task) &&
         (!is_compiled(task) ||
          (task->built && task->built->probe->trial->outcome == OUTCOME_PASS));
}

// Stores the compile's trial, unless the task goes on to run. Says whether to compile it again.
static gboolean settle_compile(Round *round, Compile *compile, Built *built) {
  TrialRunner *runner = round->runner;
  Task *task = compile->task;
  Trial *trial = built->probe->trial;
  task_check_versions(task, trial);
  HOLD(&runner->lock);
  g_ptr_array_add(task->builds, task->built = built);
  if (!task->row->inputs)
    trial_set_text(&task->cell->inputs, built->probe->inputs);
  if (trial->read) {
    begin_writing(round);
    row_inputs_note(runner->db, runner->home, task, trial);
    commit(round);
  }
  if (stop_requested() || ready_to_run(task))
    return FALSE;
  if (trial->outcome == OUTCOME_ERROR && !round->retry) {
    g_ptr_array_add(round->erred, compile);
    return FALSE;
  }
  store_trial(round, task, task->cell, trial);
  // A pack gets no second round, so a failure that may border its cells is confirmed now.
  const guint wanted = MAX(trials_wanted(runner, task, task->request.compile_trials),
                           runner->packing && task_runs(task) ? 2U : 1U);
  const gboolean more =
      outcome_is_evidence(trial->outcome) && trials_count(runner->db, task->cell) < wanted;
  commit(round);
  return more && db_check(runner->db, NULL);
}

static Built *build_task(const Round *round, const Task *task, Reuse reuse) {
  Builder *builder = round->runner->builder;
  if (!task_times_compile(task))
    return build_probe(builder, &task->spec, reuse, round->retry);
  const Task *baseline = task->baseline;
  return timed_build(builder, &task->spec, baseline ? &baseline->spec : NULL,
                     baseline ? cell_baseline(task->cell).version : NULL, round->retry);
}

static void compile_task(gpointer item, gpointer data) {
  Compile *compile = item;
  Round *round = data;
  const Task *task = compile->task;
  progress_step(task->label, 0);
  for (Reuse reuse = compile->reuse;
       settle_compile(round, compile, build_task(round, task, reuse));)
    reuse = REUSE_NONE;
  progress_step(task->label, 1);
}

static void add_compiles(GPtrArray *compiles, Task *task, gboolean again) {
  for (guint i = 0; i < MAX(task->request.compiles_at_once, 1); i++) {
    const Compile compile = {task, i || again || task->request.recompile ? REUSE_NONE : REUSE_ANY};
    g_ptr_array_add(compiles, g_memdup2(&compile, sizeof compile));
  }
}

static void keep_installed(const TrialRunner *runner, const Task *task) {
  if (task->spec.toolkit)
    store_hold(runner->home, task->spec.toolkit->prefix);

  FOR_EACH (char, axis, task->toolchain->axes)
    if (toolchain_get(task->toolchain, axis))
      store_hold(runner->home, toolchain_get(task->toolchain, axis)->prefix);
  if (task->compat)
    store_hold(runner->home, task->compat->prefix);
  if (task->baseline)
    keep_installed(runner, task->baseline);
}

// A failed compile is stored once, under no driver. The tasks that waited for it only say so.
static void share_build(Task *task, const Task *maker) {
  task->built = maker->built;
  trial_set_text(&task->cell->inputs, maker->cell->inputs);
  if (task->built && !ready_to_run(task) && !task->shown) {
    task->shown = trial_new(STAGE_COMPILE);
    trial_set_aside(task->shown, OUTCOME_SKIP, "it was not built, so no driver ran it: %s",
                    task->built->probe->trial->reason);
  }
}

static void compile_all(Round *round, const GPtrArray *tasks) {
  g_autoptr(GPtrArray) compiled = LIST_OF(g_free);
  g_autoptr(GPtrArray) timed = LIST_OF(g_free);
  g_autoptr(GPtrArray) sharing = g_ptr_array_new();
  g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL); // builds -> the task that compiles
  FOR_EACH (Task, task, tasks) {
    keep_installed(round->runner, task);
    if (task->row->inputs)
      trial_set_text(&task->cell->inputs, task->row->inputs);
    if (task->skip_reason)
      set_aside(round, task, OUTCOME_SKIP, task->skip_reason);
    if (task->skip_reason || !is_compiled(task) ||
        (round->again && ready_to_run(task) && !task->waiting))
      continue;
    if (g_hash_table_contains(makers, task->builds)) {
      g_ptr_array_add(sharing, task);
      continue;
    }
    g_hash_table_insert(makers, task->builds, task);
    add_compiles(task_times_compile(task) ? timed : compiled, task, round->again);
  }
  commit(round);
  progress_begin(round->again ? "confirming" : "compiling", compiled->len);
  parallel_each(compiled, round->runner->threads, compile_task, round);
  progress_end();
  progress_begin("timing compiles", timed->len);
  parallel_each(timed, 1, compile_task, round);
  progress_end();
  // What erred may have been starved by the others, so it gets the machine to itself.
  round->retry = TRUE;
  progress_begin("compiling again, one at a time", round->erred->len);
  parallel_each(round->erred, 1, compile_task, round);
  progress_end();
  FOR_EACH (Task, task, sharing)
    share_build(task, g_hash_table_lookup(makers, task->builds));
}

// A compile that was repeated to confirm a boundary is stored, since no run will speak for it.
static void leave_waiting(Round *round, Task *task) {
  TrialRunner *runner = round->runner;
  task->waiting = TRUE;
  save_cell(round, task, task->cell);
  cells_mark_waiting(runner->db, task->cell, runner->run);
  if (!task->built || !(round->again || task->request.recompile))
    return;
  g_autoptr(Trial) compile = trial_copy(task->built->probe->trial);
  trial_skip_no_gpu(compile);
  trials_add(runner->db, task->cell, compile, runner->run);
}

static void store_run(Round *round, Task *task, Trial *trial) {
  if (!task->ran_in) {
    task->ran_in = cell_copy(task->cell);
    trial_runner_stamp(round->runner, task, task->ran_in);
  }
  if (!task->spec.probe->kind->launched) // a kernel needs nothing more of its toolkit
    task_check_versions(task, trial);
  job_join_build(trial, task->built ? task->built->probe->trial : NULL);
  store_trial(round, task, task->ran_in, trial);
  round->runner->runs++;
}

static void take_trial(size_t job, Trial *trial, gpointer data) {
  Round *round = data;
  if (!trial || round->uncommitted >= MOST_UNCOMMITTED)
    commit(round);
  if (!trial)
    return;
  Task *task = round->running->pdata[job];
  progress_step(task->label, 1);
  if (trial->read) {
    begin_writing(round);
    row_inputs_note(round->runner->db, round->runner->home, task, trial);
  }
  if (trial->lacks)
    g_hash_table_insert(round->lacking, task, trial_copy(trial));
  else if (trial->kind != KIND_NO_GPU)
    store_run(round, task, trial);
  else if (!task->waiting)
    leave_waiting(round, task);
}

// Only running a program shows whether it asks for the driver.
static gboolean may_do_without_gpu(const TrialRunner *runner, const Task *task) {
  const Probe *probe = task->spec.probe;
  return !runner->packing && !task->waiting && !task->request.sanitizer && !task->compat &&
         (probe->kind->linked || probe->kind->has_tree) && !probe_declares_gpu(probe);
}

// Gives the reason if the task has a baseline that cannot be run. Its build is usually cached.
static const char *build_baseline(const TrialRunner *runner, const Task *task) {
  Task *baseline = task->baseline;
  if (!baseline)
    return NULL;
  if (!baseline->skip_reason && is_compiled(baseline) && !ready_to_run(baseline)) {
    baseline->built = build_probe(runner->builder, &baseline->spec, REUSE_ANY, FALSE);
    g_ptr_array_add(baseline->builds, baseline->built);
  }
  if (ready_to_run(baseline))
    return NULL;
  return baseline->skip_reason ? baseline->skip_reason : baseline->built->probe->trial->reason;
}

static void offer_sharing(TrialRunner *runner, const Task *task, Job *job) {
  if (job->type != JOB_PROGRAM)
    return;
  g_autoptr(Cell) cell = cell_copy(task->cell);
  cell->row = task->row->id;
  trial_runner_stamp(runner, task, cell);
  gpu_sharing_offer(job, task, runner->db, cell);
}

static void run_under(Round *round, const Install *compat, const GPtrArray *tasks) {
  TrialRunner *runner = round->runner;
  g_ptr_array_set_size(round->running, 0);
  const gboolean no_gpu =
      runner->packing || executor_machine(runner->executor)->state == GPU_ABSENT;
  g_autoptr(Batch) batch = batch_new(runner->threads);
  guint total = 0;
  FOR_EACH (Task, task, tasks) {
    if (task->compat != compat || !ready_to_run(task))
      continue;
    if (task->baseline)
      commit(round); // the database must not stay locked while the baseline builds
    const char *obstacle = build_baseline(runner, task);
    if (obstacle) {
      g_autofree char *reason = g_strdup_printf("the baseline %s cannot be run: %s",
                                                cell_baseline(task->cell).version, obstacle);
      set_aside(round, task, OUTCOME_ERROR, reason);
      continue;
    }
    const gboolean lacks_gpu = no_gpu && task_needs_gpu(task);
    if (lacks_gpu && !may_do_without_gpu(runner, task)) {
      leave_waiting(round, task);
      continue;
    }
    const guint trials = round->again ? 1 : trial_runner_trials_for(runner, task);
    g_autoptr(GError) error = NULL;
    Job *job =
        job_for(task, runner->builder, trials, round->again || task->request.fresh_process, &error);
    if (!job) {
      set_aside(round, task, OUTCOME_ERROR, error->message);
      continue;
    }
    job->try_without_gpu = lacks_gpu;
    job->gpu = job->gpu && !lacks_gpu;
    offer_sharing(runner, task, job);
    g_ptr_array_add(batch->jobs, job);
    g_ptr_array_add(round->running, task);
    total += trials;
  }
  commit(round);
  progress_begin(round->again ? "confirming" : "running", total);
  if (total)
    drivers_run(runner->drivers, compat, batch, take_trial, round);
  commit(round);
  progress_end();
}

// The system's driver first: its worker is already there.
static void run_all(Round *round, const GPtrArray *tasks) {
  g_autoptr(GPtrArray) compats = driver_only_system();
  FOR_EACH (Task, task, tasks)
    if (!g_ptr_array_find(compats, task->compat, NULL))
      g_ptr_array_add(compats, task->compat);
  FOR_EACH (Install, compat, compats)
    if (!stop_requested() && db_check(round->runner->db, NULL))
      run_under(round, compat, tasks);
}

// Gives those of `tasks` whose run lacked a library that is now here. The others' skips are stored.
static GPtrArray *supply_libraries(Round *round, const GPtrArray *tasks) {
  GPtrArray *supplied = g_ptr_array_new();
  FOR_EACH (Task, task, tasks) {
    Trial *trial = g_hash_table_lookup(round->lacking, task);
    if (!trial || stop_requested())
      continue;
    if (supplier_provide(builder_supplier(round->runner->builder), &task->spec, trial,
                         task->libraries_got)) {
      task->built = NULL;
      g_ptr_array_add(supplied, task);
    } else {
      store_run(round, task, trial);
      commit(round);
    }
  }
  return supplied;
}

gboolean trial_runner_try(TrialRunner *runner, const GPtrArray *tasks, gboolean again,
                          GError **error) {
  g_autoptr(GPtrArray) erred = g_ptr_array_new();
  g_autoptr(GPtrArray) running = g_ptr_array_new();
  g_autoptr(GHashTable) lacking =
      g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)trial_free);
  Round round = {
      .runner = runner, .again = again, .erred = erred, .running = running, .lacking = lacking};
  compile_all(&round, tasks);
  run_all(&round, tasks);
  g_autoptr(GPtrArray) supplied = supply_libraries(&round, tasks);
  if (supplied->len)
    return trial_runner_try(runner, supplied, again, error);
  if (stop_requested())
    return error_set(error, "stopped; the trials so far are kept");
  return db_check(runner->db, error);
}

gboolean trial_runner_use_pool(TrialRunner *runner, guint number) {
  if (number && (runner->packing || stop_requested()))
    return FALSE;
  if (number == 1 && runner->pools->len == 1 && !((GpuPool *)runner->pools->pdata[0])->home)
    gpu_pool_add_models(runner->pools, executor_machine(runner->executor));
  if (number >= runner->pools->len)
    return FALSE;
  if (number == runner->visited->len)
    g_ptr_array_add(runner->visited,
                    drivers_new(runner->pools->pdata[number], runner->scratch->path));
  if (runner->drivers && runner->drivers != runner->visited->pdata[number])
    drivers_rest(runner->drivers);
  runner->drivers = runner->visited->pdata[number];
  runner->executor = drivers_system(runner->drivers);
  return TRUE;
}
