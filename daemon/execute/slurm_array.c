#include "execute/slurm_array.h"

#include "base/progress.h"
#include "base/scratch.h"
#include "base/stop.h"
#include "base/wait.h"
#include "execute/slurm_cli.h"
#include "execute/worker_files.h"

#include <sys/stat.h>

#define ARRAYS_DIR "slurm"

enum {
  KEPT_SECONDS = 12 * 3600, // older answers are not tonight's
  SOONEST_POLL_MS = 50,
  RAREST_POLL_MS = 1000,
  SOONEST_ASK_MS = 2000,
  RAREST_ASK_MS = 30000,
  LATE_FILE_MS = 3000, // a shared file system may show an answer after its task has gone
};

// Takes `lock`.
static SlurmArray *slurm_array_new(const Home *home, const char *dir, int lock) {
  return STRUCT_NEW(SlurmArray, .home = home, .dir = g_strdup(dir),
                    .name = g_strconcat("cubisect", strrchr(dir, '-'), NULL), .lock = lock,
                    .tasks = TABLE_OF(batch_free));
}

void slurm_array_free(SlurmArray *array) {
  if (!array)
    return;
  close(array->lock);
  g_hash_table_unref(array->tasks);
  FREE_ALL(array->dir, array->name, array);
}

void slurm_array_end(const SlurmArray *array) {
  if (g_hash_table_size(array->tasks))
    slurm_cli_cancel(array->home, array->name);
  files_remove(array->dir);
}

// The worker comes along, since the nodes may share nothing with us but the home.
static gboolean write_files(SlurmArray *array, const GPtrArray *batches, guint count,
                            const char *script, GError **error) {
  for (guint i = 0; i < count; i++) {
    char *task = g_strdup_printf("%s/%u", array->dir, i);
    g_autoptr(json_t) manifest = batch_to_json(batches->pdata[i]);
    g_hash_table_insert(array->tasks, task, batch_from_json(manifest));
    g_autofree char *path = g_strconcat(task, TASK_MANIFEST, NULL);
    if (!json_save(manifest, path, error))
      return FALSE;
  }
  g_autoptr(json_t) own = worker_files();
  FOR_MEMBER (name, path, own) {
    g_autofree char *copy = g_build_filename(array->dir, name, NULL);
    if (!files_copy(json_string_value(path), copy, error))
      return FALSE;
  }
  g_autofree char *dir = g_shell_quote(array->dir);
  g_autofree char *text = g_strdup_printf(
      "#!/bin/sh\nexec %s/cubisect-worker task %s \"$SLURM_ARRAY_TASK_ID\"\n", dir, dir);
  return files_write(script, text, strlen(text), FILES_EXECUTABLE, error);
}

static SlurmArray *submit_first(const Executor *executor, const GPtrArray *batches, guint count,
                                GError **error) {
  g_autofree char *parent = g_build_filename(executor->pool->home->data, ARRAYS_DIR, NULL);
  int lock = -1;
  g_autofree char *dir = scratch_claim_new(parent, &lock, error);
  if (!dir)
    return NULL;
  g_autoptr(SlurmArray) array = slurm_array_new(executor->pool->home, dir, lock);
  g_autofree char *script = g_build_filename(dir, "task.sh", NULL);
  if (write_files(array, batches, count, script, error) &&
      slurm_cli_submit(executor->pool, array->name, script, count, executor->excluded_nodes, error))
    return g_steal_pointer(&array);
  slurm_array_end(array); // a submission that timed out may still have been taken
  return NULL;
}

// Each task of an array counts towards the user's limit on submitted jobs, and no command tells an
// ordinary user how much of it is left. So an array that is refused is halved.
SlurmArray *slurm_array_submit(const Executor *executor, GPtrArray *batches, GError **error) {
  guint count = batches->len;
  gboolean may_wait = TRUE;
  for (gint64 pause = SOONEST_ASK_MS;;) {
    g_autoptr(GError) refusal = NULL;
    SlurmArray *array = submit_first(executor, batches, count, &refusal);
    if (array) {
      g_ptr_array_remove_range(batches, 0, count);
      return array;
    }
    if (!slurm_cli_refused_size(refusal) || (count == 1 && !may_wait) || stop_requested()) {
      g_propagate_error(error, g_steal_pointer(&refusal));
      return NULL;
    }
    if (count > 1) {
      count /= 2;
      continue;
    }
    // The last job may have left since the refusal, so an empty queue gets one more try.
    may_wait = slurm_cli_has_own_jobs(executor->pool->home);
    if (may_wait && pause == SOONEST_ASK_MS)
      progress_say("waiting for %s: your other jobs fill your limit", executor->pool->name);
    wait_for(may_wait ? pause : 0);
    pause = MIN(pause * 2, RAREST_ASK_MS);
    count = may_wait ? batches->len : 1;
  }
}

// Says whether it has any job. A discovery job has none.
static gboolean read_tasks(SlurmArray *array) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, array->dir, "*" TASK_MANIFEST);
  gboolean has_jobs = FALSE;
  FOR_EACH (char, path, paths) {
    Batch *batch = batch_load(path, NULL);
    has_jobs |= batch && batch->jobs->len;
    g_hash_table_insert(array->tasks, g_strndup(path, strlen(path) - strlen(TASK_MANIFEST)),
                        batch ? batch : batch_new(0));
  }
  return has_jobs;
}

typedef struct {
  const Home *home;
  GPtrArray *arrays;
} Takeover;

static void take_over(const char *dir, int lock, gpointer data) {
  const Takeover *takeover = data;
  g_autoptr(SlurmArray) array = slurm_array_new(takeover->home, dir, lock);
  struct stat info;
  if (read_tasks(array) && fstat(lock, &info) == 0 && time(NULL) - info.st_mtime < KEPT_SECONDS)
    g_ptr_array_add(takeover->arrays, g_steal_pointer(&array));
  else
    slurm_array_end(array);
}

GPtrArray *slurm_array_abandoned(const Home *home) {
  GPtrArray *arrays = LIST_OF(slurm_array_free);
  g_autofree char *parent = g_build_filename(home->data, ARRAYS_DIR, NULL);
  scratch_claim_abandoned(parent, take_over, &(Takeover){home, arrays});
  return arrays;
}

// Listing the directory, unlike asking for a name, makes NFS look again.
static void collect(SlurmArray *array, SlurmArraySink sink, gpointer data) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, array->dir, "*" TASK_ANSWER);
  FOR_EACH (char, path, paths) {
    g_autofree char *task = g_strndup(path, strlen(path) - strlen(TASK_ANSWER));
    g_autofree char *manifest = g_strconcat(task, TASK_MANIFEST, NULL);
    g_autoptr(json_t) answer = json_load_file(path, 0, NULL);
    if (!answer || !g_hash_table_contains(array->tasks, task))
      continue;
    sink(g_hash_table_lookup(array->tasks, task), answer, data);
    g_hash_table_remove(array->tasks, task);
    files_remove(manifest);
    files_remove(path);
  }
}

static char *describe_loss(const SlurmArray *array, const GpuPool *pool) {
  g_autoptr(GList) tasks = g_hash_table_get_keys(array->tasks);
  g_autofree char *path = g_strconcat(tasks->data, ".log", NULL);
  g_autofree char *log = files_read_text(path, NULL);
  g_autofree char *said =
      text_last_line(log ? log : "it never started; do the nodes see the home?");
  return g_strdup_printf("a task on %s ended without an answer%s%s", pool->name, *said ? ": " : "",
                         said);
}

char *slurm_array_await(SlurmArray *array, const GpuPool *pool, SlurmArraySink sink,
                        gpointer data) {
  g_autoptr(GTimer) timer = g_timer_new();
  g_autoptr(GPtrArray) said = list_new();
  gboolean queued = TRUE;
  for (gint64 next_ask = SOONEST_ASK_MS;;) {
    const gint64 now = (gint64)(g_timer_elapsed(timer, NULL) * 1000);
    collect(array, sink, data);
    if (!g_hash_table_size(array->tasks) || stop_requested())
      return NULL;
    if (now >= next_ask && !queued)
      return describe_loss(array, pool);
    if (now >= next_ask) {
      g_autofree char *waiting = NULL;
      queued = slurm_cli_has(array->home, array->name, &waiting);
      next_ask = now + (queued ? CLAMP(now / 4, SOONEST_ASK_MS, RAREST_ASK_MS) : LATE_FILE_MS);
      if (waiting && !list_has(said, waiting)) {
        progress_say("waiting for %s: %s", pool->name, waiting);
        list_add(said, waiting);
      }
    }
    wait_for(CLAMP(now / 20, SOONEST_POLL_MS, RAREST_POLL_MS));
  }
}
