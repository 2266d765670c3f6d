#include "engine/bench.h"

#include "base/activity.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/list.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/stop.h"
#include "build/cache.h"
#include "build/trim.h"
#include "catalog/store.h"
#include "db/runs.h"
#include "db/trials.h"
#include "engine/driver_choice.h"
#include "engine/jobs.h"
#include "engine/sites.h"

#include <string.h>

enum { MOST_UNCOMMITTED = 2000 };

typedef struct {
  Task *task;
  Reuse reuse;
} Compile;

// One call of bench_try().
typedef struct {
  Bench *bench;
  gboolean again, retry;
  GPtrArray *erred;   // Compile: to make again, alone
  GPtrArray *running; // tasks, by job
  guint uncommitted;
} Round;

Bench *bench_open(const Home *home, guint threads, gboolean here, GError **error) {
  Bench *bench = g_new0(Bench, 1);
  bench->home = home;
  bench->sites = site_list(home, here);
  bench->visited = LIST_OF(drivers_free);
  bench->threads =
      threads ? threads : (guint)config_get_number(home->config, "jobs", parallel_cores());
  g_mutex_init(&bench->lock);
  if (home_prepare(home, error) && (bench->scratch = scratch_new(home->temp, error))) {
    activity_publish(bench->scratch->path);
    sites_visit(bench, 0);
    if ((bench->db = db_open(home->database, DB_WRITE, error)) &&
        (bench->builder = builder_new(home, bench->scratch->path, error))) {
      bench->run = runs_new_mark(bench->db);
      return bench;
    }
  }
  bench_close(bench);
  return NULL;
}

void bench_close(Bench *bench) {
  if (!bench)
    return;
  activity_publish(NULL);
  db_close(bench->db);
  g_ptr_array_unref(bench->visited);
  g_ptr_array_unref(bench->sites);
  builder_free(bench->builder);
  scratch_free(bench->scratch);
  trim_cache(bench->home, cache_take_growth());
  g_mutex_clear(&bench->lock);
  g_free(bench);
}

const Machine *bench_machine(const Bench *bench, GError **error) {
  const char *failure = executor_failure(bench->executor);
  if (failure || stop_requested())
    error_set(error, "%s", stop_requested() ? "stopped" : failure);
  return failure || stop_requested() ? NULL : executor_machine(bench->executor);
}

static guint usual_trials(const Bench *bench, const Task *task) {
  return bench->trials ? bench->trials : task->recipe.probe->trials;
}

guint bench_trials_for(const Bench *bench, const Task *task) {
  return task->trials ? task->trials : usual_trials(bench, task);
}

void bench_stamp(Bench *bench, const Task *task, Cell *cell) {
  if (task_meets_driver(task))
    drivers_stamp(bench->drivers, task->set, cell);
}

// Opens a transaction if none is open. Commits are few because they cost more than a kernel does.
static void begin_writing(Round *round) {
  if (!round->uncommitted++)
    db_begin(round->bench->db);
}

static void commit(Round *round) {
  if (round->uncommitted)
    db_commit(round->bench->db, NULL); // a failure sticks, and is reported when the round ends
  round->uncommitted = 0;
}

static void save_cell(Round *round, const Task *task, Cell *cell) {
  Bench *bench = round->bench;
  begin_writing(round);
  cell->row = task->row->id;
  cells_save(bench->db, cell, bench->run);
  if (bench->usual)
    cells_mark_usual(bench->db, cell, bench->run);
}

static void record(Round *round, Task *task, Cell *cell, const Trial *trial) {
  Bench *bench = round->bench;
  save_cell(round, task, cell);
  trials_add(bench->db, cell, trial, bench->run);
  if (!task->shown || outcome_outranks(trial->outcome, task->shown->outcome)) {
    g_autoptr(json_t) copy = trial_to_json(trial);
    trial_free(task->shown);
    task->shown = trial_from_json(copy);
  }
}

static void set_aside(Round *round, Task *task, Outcome outcome, const char *reason) {
  g_autoptr(Trial) trial = trial_new(STAGE_COMPILE);
  trial_set_aside(trial, outcome, "%s", reason);
  if (outcome == OUTCOME_SKIP) { // the same excuse every night is one trial
    g_autofree char *uid = digest_bytes(reason, strlen(reason));
    trial_set_text(&trial->uid, uid);
  }
  record(round, task, task->cell, trial);
}

static gboolean is_compiled(const Task *task) {
  return task->recipe.toolkit && task->recipe.probe->form != FORM_SCRIPT;
}

static gboolean ready_to_run(const Task *task) {
  return !task->excuse && task_runs(task) &&
         (!is_compiled(task) ||
          (task->built && task->built->probe->trial->outcome == OUTCOME_PASS));
}

// Stores the compile's trial, unless the task goes on to run. Says whether to compile it again.
static gboolean settle_compile(Round *round, Compile *compile, Built *built) {
  Bench *bench = round->bench;
  Task *task = compile->task;
  Trial *trial = built->probe->trial;
  task_check_versions(task, trial);
  HOLD(&bench->lock);
  g_ptr_array_add(task->builds, task->built = built);
  trial_set_text(&task->cell->inputs, task->built->probe->inputs);
  if (stop_requested() || ready_to_run(task))
    return FALSE;
  if (trial->outcome == OUTCOME_ERROR && !round->retry) {
    g_ptr_array_add(round->erred, compile);
    return FALSE;
  }
  record(round, task, task->cell, trial);
  // A pack gets no second round, so a failure that may border its cells is confirmed now.
  const guint wanted = MAX(usual_trials(bench, task), bench->packing && task_runs(task) ? 2U : 1U);
  const gboolean more =
      outcome_is_evidence(trial->outcome) && trials_count(bench->db, task->cell) < wanted;
  commit(round);
  return more && db_check(bench->db, NULL);
}

static void compile_task(gpointer item, gpointer data) {
  Compile *compile = item;
  Round *round = data;
  const Task *task = compile->task;
  progress_step(task->label, 0);
  for (Reuse reuse = compile->reuse; settle_compile(
           round, compile, build_probe(round->bench->builder, &task->recipe, reuse, round->retry));)
    reuse = REUSE_NONE;
  progress_step(task->label, 1);
}

static void add_compiles(GPtrArray *compiles, Task *task, gboolean again) {
  for (guint i = 0; i < MAX(task->compiles, 1); i++) {
    const Compile compile = {task, i || again || task->afresh ? REUSE_NONE : REUSE_ANY};
    g_ptr_array_add(compiles, g_memdup2(&compile, sizeof compile));
  }
}

static void hold_versions(const Bench *bench, const Task *task) {
  GHashTableIter iterator;
  gpointer install = NULL;
  g_hash_table_iter_init(&iterator, task->installs);
  while (g_hash_table_iter_next(&iterator, NULL, &install))
    store_hold(bench->home, ((Install *)install)->prefix);
  if (task->set)
    store_hold(bench->home, task->set->prefix);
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
  g_autoptr(GPtrArray) sharing = g_ptr_array_new();
  g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL); // builds -> the task that compiles
  FOR_EACH (Task, task, tasks) {
    hold_versions(round->bench, task);
    if (task->excuse)
      set_aside(round, task, OUTCOME_SKIP, task->excuse);
    if (task->excuse || !is_compiled(task) ||
        (round->again && ready_to_run(task) && !task->waiting))
      continue;
    if (g_hash_table_contains(makers, task->builds)) {
      g_ptr_array_add(sharing, task);
      continue;
    }
    g_hash_table_insert(makers, task->builds, task);
    add_compiles(compiled, task, round->again);
  }
  commit(round);
  progress_begin(round->again ? "confirming" : "compiling", compiled->len);
  parallel_each(compiled, round->bench->threads, compile_task, round);
  progress_end();
  // What erred may have been starved by the others, so it gets the machine to itself.
  round->retry = TRUE;
  progress_begin("compiling again, alone", round->erred->len);
  parallel_each(round->erred, 1, compile_task, round);
  progress_end();
  FOR_EACH (Task, task, sharing)
    share_build(task, g_hash_table_lookup(makers, task->builds));
}

// A compile that was repeated to confirm a boundary is stored, since no run will speak for it.
static void leave_waiting(Round *round, Task *task) {
  Bench *bench = round->bench;
  task->waiting = TRUE;
  save_cell(round, task, task->cell);
  cells_mark_waiting(bench->db, task->cell, bench->run);
  if (!task->built || !(round->again || task->afresh))
    return;
  g_autoptr(json_t) copy = trial_to_json(task->built->probe->trial);
  g_autoptr(Trial) compile = trial_from_json(copy);
  trial_skip_no_gpu(compile);
  trials_add(bench->db, task->cell, compile, bench->run);
}

static void take_trial(size_t job, Trial *trial, gpointer data) {
  Round *round = data;
  if (!trial || round->uncommitted >= MOST_UNCOMMITTED)
    commit(round);
  if (!trial)
    return;
  Task *task = round->running->pdata[job];
  if (trial->kind == KIND_NO_GPU) {
    if (!task->waiting)
      leave_waiting(round, task);
    progress_step(task->label, 1);
    return;
  }
  if (!task->ran_in) {
    task->ran_in = cell_copy(task->cell);
    bench_stamp(round->bench, task, task->ran_in);
  }
  if (task->recipe.probe->form != FORM_KERNEL) // a kernel needs nothing more of its toolkit
    task_check_versions(task, trial);
  job_join_build(trial, task->built ? task->built->probe->trial : NULL);
  record(round, task, task->ran_in, trial);
  round->bench->runs++;
  progress_step(task->label, 1);
}

// Only running a program shows whether it asks for the driver.
static gboolean may_do_without_gpu(const Bench *bench, const Task *task) {
  const Probe *probe = task->recipe.probe;
  return !bench->packing && !task->waiting && !task->sanitizer && !task->set &&
         probe->form == FORM_PROGRAM && !probe_declares_gpu(probe);
}

static void run_under(Round *round, const Install *set, const GPtrArray *tasks) {
  Bench *bench = round->bench;
  g_ptr_array_set_size(round->running, 0);
  const gboolean no_gpu = bench->packing || executor_machine(bench->executor)->state == GPU_ABSENT;
  json_t *jobs = json_array();
  g_autoptr(json_t) manifest = json_pack("{so si}", "jobs", jobs, "threads", (int)bench->threads);
  guint total = 0;
  FOR_EACH (Task, task, tasks) {
    if (task->set != set || !ready_to_run(task))
      continue;
    const gboolean lacks_gpu = no_gpu && task_needs_gpu(task);
    if (lacks_gpu && !may_do_without_gpu(bench, task)) {
      leave_waiting(round, task);
      continue;
    }
    const guint trials = round->again ? 1 : bench_trials_for(bench, task);
    g_autoptr(GError) error = NULL;
    json_t *job = job_for(task, bench->home->cache, trials, round->again || task->alone, &error);
    if (!job) {
      set_aside(round, task, OUTCOME_ERROR, error->message);
      continue;
    }
    if (lacks_gpu)
      json_object_update_new(job, json_pack("{sb sb}", "gpu", FALSE, "try_without_gpu", TRUE));
    json_array_append_new(jobs, job);
    g_ptr_array_add(round->running, task);
    total += trials;
  }
  commit(round);
  progress_begin(round->again ? "confirming" : "running", total);
  if (total)
    drivers_run(bench->drivers, set, manifest, take_trial, round);
  commit(round);
  progress_end();
}

// The system's driver first: its worker is already there.
static void run_all(Round *round, const GPtrArray *tasks) {
  g_autoptr(GPtrArray) sets = driver_only_system();
  FOR_EACH (Task, task, tasks)
    if (!g_ptr_array_find(sets, task->set, NULL))
      g_ptr_array_add(sets, task->set);
  FOR_EACH (Install, set, sets)
    if (!stop_requested() && db_check(round->bench->db, NULL))
      run_under(round, set, tasks);
}

gboolean bench_try(Bench *bench, const GPtrArray *tasks, gboolean again, GError **error) {
  g_autoptr(GPtrArray) erred = g_ptr_array_new();
  g_autoptr(GPtrArray) running = g_ptr_array_new();
  Round round = {.bench = bench, .again = again, .erred = erred, .running = running};
  compile_all(&round, tasks);
  run_all(&round, tasks);
  if (stop_requested())
    return error_set(error, "stopped; the trials so far are kept");
  return db_check(bench->db, error);
}
