#include "engine/pack_io.h"

#include "base/progress.h"
#include "db/packs.h"
#include "db/trials.h"
#include "engine/jobs.h"
#include "execute/pack.h"
#include "model/job.h"

// Whether the nearest task that counts, going by `step`, has already failed here.
static gboolean borders_failure(const Line *line, guint index, guint step) {
  for (guint i = index + step; i < line->tasks->len; i += step) {
    const Task *task = line->tasks->pdata[i];
    if (task->waiting || (task->shown && task->shown->outcome == OUTCOME_FAIL))
      return !task->waiting;
  }
  return FALSE;
}

// The worker confirms the boundaries between neighbours on one `line`, and the result of an `edge`,
// whose neighbour may not be in the pack.
static gboolean add_job(TrialRunner *runner, Batch *batch, const Task *task, guint line,
                        gboolean edge, GError **error) {
  Job *job = job_for(task, runner->builder, trial_runner_trials_for(runner, task),
                     task->request.fresh_process, error);
  if (!job)
    return FALSE;
  job->line = line;
  job->edge = edge;
  for (const Job *each = job; each; each = each->baseline) {
    if (each->tree)
      list_add_once(batch->dirs, each->tree);
    if (each->view && json_object_size(each->needs))
      list_add_once(batch->dirs, each->view);
  }
  g_ptr_array_add(batch->jobs, job);
  return TRUE;
}

static void say_what_stays(const GPtrArray *tasks) {
  g_autoptr(GPtrArray) told = list_new();
  FOR_EACH (Task, task, tasks) {
    const Probe *probe = task->spec.probe;
    if (probe->kind->compiled || list_has(told, probe->name))
      continue;
    list_add(told, probe->name);
    progress_say("%s: the pack holds %s. The other machine needs the programs and Python packages "
                 "that the command uses%s.",
                 probe->name,
                 probe->build ? "what was built, and the CUDA libraries that it links"
                              : "no toolkit, so each version must be at the same path there",
                 probe->in_shell ? ", and any of your shell's variables that --env does not name"
                                 : "");
  }
}

// `tasks` has the task of each job.
static gboolean write_pack(TrialRunner *runner, Batch *batch, const GPtrArray *tasks,
                           const char *path, guint *cells, GError **error) {
  const char *uid = batch->pack = g_uuid_string_random();
  *cells = tasks->len;
  say_what_stays(tasks);
  // The database first: a pack that it does not know could be run but never imported.
  db_begin(runner->db);
  packs_add(runner->db, uid, runner->run);
  for (guint i = 0; i < tasks->len; i++) {
    const Task *task = tasks->pdata[i];
    packs_add_job(runner->db, uid, i, task->cell, task->built ? task->built->probe->trial : NULL);
  }
  return db_commit(runner->db, error) && pack_write(path, batch, error);
}

gboolean pack_io_write(TrialRunner *runner, const Plan *plan, const char *path, guint *cells,
                       GError **error) {
  g_autoptr(Batch) batch = batch_new(1);
  g_autoptr(GPtrArray) tasks = g_ptr_array_new();
  for (guint number = 0; number < plan->lines->len; number++) {
    const Line *line = plan->lines->pdata[number];
    for (guint i = 0; i < line->tasks->len; i++) {
      Task *task = line->tasks->pdata[i];
      if (!task->waiting)
        continue;
      // Any step of a bisection may turn out to border a step of another round.
      const gboolean edge = task->request.trials || borders_failure(line, i, 1) ||
                            borders_failure(line, i, G_MAXUINT);
      if (!add_job(runner, batch, task, number, edge, error))
        return FALSE;
      g_ptr_array_add(tasks, task);
    }
  }
  return write_pack(runner, batch, tasks, path, cells, error);
}

gboolean pack_io_write_tasks(TrialRunner *runner, const GPtrArray *tasks, const char *path,
                             guint *cells, GError **error) {
  g_autoptr(Batch) batch = batch_new(1);
  for (guint i = 0; i < tasks->len; i++)
    if (!add_job(runner, batch, tasks->pdata[i], i, TRUE, error))
      return FALSE;
  return write_pack(runner, batch, tasks, path, cells, error);
}

// One run of a pack, as its header line describes it.
typedef struct {
  char *pack;
  gint64 run;
  Machine *machine;
} ImportedRun;

static void pack_run_clear(ImportedRun *origin) {
  g_clear_pointer(&origin->pack, g_free);
  g_clear_pointer(&origin->machine, machine_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ImportedRun, pack_run_clear)

static gboolean read_header(Db *db, const json_t *line, ImportedRun *origin, GError **error) {
  pack_run_clear(origin);
  if (json_get_integer(line, "cubisect_results") != RESULTS_FORMAT)
    return error_set(error, "these results are from a newer cubisect; upgrade this one");
  origin->pack = g_strdup(json_get_text(line, "pack"));
  origin->run = packs_run(db, origin->pack);
  origin->machine = machine_from_json(json_object_get(line, "machine"));
  if (!db_check(db, error))
    return FALSE;
  if (!origin->run)
    return error_set(error,
                     "these results are of a pack that was not made in this home; import them "
                     "where `sweep --pack` ran, or set CUBISECT_HOME to that place");
  return (origin->machine->state == GPU_READY && *origin->machine->gpu &&
          *origin->machine->driver) ||
         error_set(error, "the results do not say which GPU and driver they are from");
}

static void read_trial(Db *db, const json_t *line, const ImportedRun *origin, Import *import) {
  size_t job = 0;
  g_autoptr(Trial) trial = job_result_from_json(line, &job);
  g_autoptr(Trial) build = NULL;
  g_autoptr(Cell) cell =
      trial && origin->pack ? packs_job(db, origin->pack, (gint64)job, &build) : NULL;
  if (!cell) {
    import->unreadable++;
    return;
  }
  const gboolean usual = cells_is_usual(db, cell, origin->run);
  machine_stamp(origin->machine, cell);
  job_join_build(trial, build);
  cells_save(db, cell, origin->run);
  if (usual)
    cells_mark_usual(db, cell, origin->run);
  if (!trials_add(db, cell, trial, origin->run)) {
    import->repeated++;
    return;
  }
  import->added++;
  if (import->cells)
    g_ptr_array_add(import->cells, g_steal_pointer(&cell));
}

static gboolean read_lines(Db *db, const GPtrArray *lines, Import *import, GError **error) {
  g_auto(ImportedRun) origin = {0};
  for (guint i = 0; i < lines->len; i++) {
    g_autoptr(json_t) line = json_loads(lines->pdata[i], 0, NULL);
    const gboolean header = json_object_get(line, "cubisect_results") != NULL;
    if (header && !read_header(db, line, &origin, error))
      return FALSE;
    if (!i && !header)
      break;
    import->finished = json_get_flag(line, "end");
    // What follows may be of a run whose header was lost, on another GPU.
    if (import->finished || strstr(line ? "" : lines->pdata[i], "\"cubisect_results\""))
      pack_run_clear(&origin);
    if (!header && !import->finished)
      read_trial(db, line, &origin, import);
  }
  return origin.run ||
         error_set(error,
                   "this is not the results file of a pack, nor one from `export --results`");
}

static gboolean import_export(Db *db, const char *path, Import *import, GError **error) {
  FILE *file = fopen(path, "re");
  if (!file)
    return error_from_errno(error, "%s", path);
  const gboolean is_read = results_import(db, file, import, error);
  fclose(file);
  g_prefix_error(error, "%s: ", path);
  return is_read;
}

gboolean pack_io_import(Db *db, const char *path, Import *import, GError **error) {
  if (results_import_recognise(path))
    return import_export(db, path, import, error);
  if (pack_recognise(path))
    return error_set(error,
                     "%s is the pack itself; run `sh %s` on a machine with a GPU, and import "
                     "the .results file that it writes",
                     path, path);
  gsize length = 0;
  g_autofree char *bytes = files_read(path, FILES_MOST_MIB, &length, error);
  if (!bytes)
    return FALSE;
  // A crash can leave zeros in a file, and a later run may have added whole lines after them.
  for (gsize i = 0; i < length; i++)
    bytes[i] = (char)(bytes[i] ? bytes[i] : '?');
  g_autofree char *text = text_normalise(bytes, length);
  g_autoptr(GPtrArray) lines = list_split(text, "\n");
  db_begin(db);
  if (read_lines(db, lines, import, error))
    return db_commit(db, error);
  db_rollback(db);
  g_prefix_error(error, "%s: ", path);
  return FALSE;
}
