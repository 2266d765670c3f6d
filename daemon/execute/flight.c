#include "execute/flight.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/progress.h"
#include "base/scratch.h"
#include "base/stop.h"
#include "base/text.h"
#include "base/wait.h"
#include "execute/queue.h"
#include "model/job.h"

#include <string.h>
#include <sys/stat.h>

enum {
  KEPT_SECONDS = 12 * 3600, // older answers are not tonight's
  SOONEST_LOOK_MS = 50,
  RAREST_LOOK_MS = 1000,
  SOONEST_ASK_MS = 2000,
  RAREST_ASK_MS = 30000,
  LATE_FILE_MS = 3000, // a shared file system may show an answer after its task has gone
};

// Takes `lock`.
static Flight *flight_new(const Home *home, const char *dir, int lock) {
  Flight *flight = g_new0(Flight, 1);
  *flight = (Flight){
      .home = home,
      .dir = g_strdup(dir),
      .name = g_strconcat("cubisect", strrchr(dir, '-'), NULL),
      .lock = lock,
      .tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)json_decref)};
  return flight;
}

void flight_free(Flight *flight) {
  if (!flight)
    return;
  close(flight->lock);
  g_hash_table_unref(flight->tasks);
  g_free(flight->dir);
  g_free(flight->name);
  g_free(flight);
}

void flight_end(const Flight *flight) {
  if (g_hash_table_size(flight->tasks))
    queue_cancel(flight->home, flight->name);
  files_remove(flight->dir);
}

static char *parent_in(const Home *home) { return g_build_filename(home->data, "slurm", NULL); }

// The worker comes along, since the nodes may share nothing with us but the home.
static gboolean write_files(Flight *flight, const json_t *manifests, const char *script,
                            GError **error) {
  for (size_t i = 0; i < json_array_size(manifests); i++) {
    char *task = g_strdup_printf("%s/%zu", flight->dir, i);
    g_hash_table_insert(flight->tasks, task, json_incref(json_array_get(manifests, i)));
    g_autofree char *path = g_strconcat(task, TASK_MANIFEST, NULL);
    if (!json_save(json_array_get(manifests, i), path, error))
      return FALSE;
  }
  g_autofree char *worker = g_build_filename(flight->dir, "cubisect-worker", NULL);
  g_autofree char *dir = g_shell_quote(flight->dir);
  g_autofree char *text = g_strdup_printf(
      "#!/bin/sh\nexec %s/cubisect-worker task %s \"$SLURM_ARRAY_TASK_ID\"\n", dir, dir);
  return files_copy(child_worker(), worker, error) &&
         files_write(script, text, strlen(text), FILES_EXECUTABLE, error);
}

static Flight *submit_all(const Executor *executor, const json_t *manifests, GError **error) {
  g_autofree char *parent = parent_in(executor->site->home);
  int lock = -1;
  g_autofree char *dir = scratch_claim_new(parent, &lock, error);
  if (!dir)
    return NULL;
  g_autoptr(Flight) flight = flight_new(executor->site->home, dir, lock);
  g_autofree char *script = g_build_filename(dir, "task.sh", NULL);
  if (write_files(flight, manifests, script, error) &&
      queue_submit(executor->site, flight->name, script, (guint)json_array_size(manifests),
                   executor->shunned, error))
    return g_steal_pointer(&flight);
  flight_end(flight); // a submission that timed out may still have been taken
  return NULL;
}

static Flight *submit_first(const Executor *executor, const json_t *manifests, size_t count,
                            GError **error) {
  g_autoptr(json_t) first = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append(first, json_array_get(manifests, i));
  return submit_all(executor, first, error);
}

// Each task of an array counts towards the user's limit on submitted jobs, and no command tells an
// ordinary user how much of it is left. So an array that is refused is halved.
Flight *flight_submit(const Executor *executor, json_t *manifests, GError **error) {
  size_t count = json_array_size(manifests);
  gboolean may_wait = TRUE;
  for (gint64 pause = SOONEST_ASK_MS;;) {
    g_autoptr(GError) refusal = NULL;
    Flight *flight = submit_first(executor, manifests, count, &refusal);
    if (flight) {
      while (count--)
        json_array_remove(manifests, 0);
      return flight;
    }
    if (!queue_refused_size(refusal) || (count == 1 && !may_wait) || stop_requested()) {
      g_propagate_error(error, g_steal_pointer(&refusal));
      return NULL;
    }
    if (count > 1) {
      count /= 2;
      continue;
    }
    // The last job may have left since the refusal, so an empty queue gets one more try.
    may_wait = queue_has_own_jobs(executor->site->home);
    if (may_wait && pause == SOONEST_ASK_MS)
      progress_say("waiting for %s: your other jobs fill your limit", executor->site->name);
    wait_for(may_wait ? pause : 0);
    pause = MIN(pause * 2, RAREST_ASK_MS);
    count = may_wait ? json_array_size(manifests) : 1;
  }
}

// Says whether it has any job. A scout has none.
static gboolean read_tasks(Flight *flight) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, flight->dir, "*" TASK_MANIFEST);
  gboolean has_jobs = FALSE;
  FOR_EACH (char, path, paths) {
    json_t *manifest = json_load_file(path, 0, NULL);
    has_jobs |= json_get_length(manifest, "jobs") > 0;
    g_hash_table_insert(flight->tasks, g_strndup(path, strlen(path) - strlen(TASK_MANIFEST)),
                        manifest);
  }
  return has_jobs;
}

typedef struct {
  const Home *home;
  GPtrArray *flights;
} Takeover;

static void take_over(const char *dir, int lock, gpointer data) {
  const Takeover *takeover = data;
  g_autoptr(Flight) flight = flight_new(takeover->home, dir, lock);
  struct stat info;
  if (read_tasks(flight) && fstat(lock, &info) == 0 && time(NULL) - info.st_mtime < KEPT_SECONDS)
    g_ptr_array_add(takeover->flights, g_steal_pointer(&flight));
  else
    flight_end(flight);
}

GPtrArray *flight_abandoned(const Home *home) {
  GPtrArray *flights = LIST_OF(flight_free);
  g_autofree char *parent = parent_in(home);
  scratch_claim_abandoned(parent, take_over, &(Takeover){home, flights});
  return flights;
}

// Listing the directory, unlike asking for a name, makes NFS look again.
static void collect(Flight *flight, FlightSink sink, gpointer data) {
  g_autoptr(GPtrArray) paths = list_new();
  files_glob(paths, flight->dir, "*" TASK_ANSWER);
  FOR_EACH (char, path, paths) {
    g_autofree char *task = g_strndup(path, strlen(path) - strlen(TASK_ANSWER));
    g_autofree char *manifest = g_strconcat(task, TASK_MANIFEST, NULL);
    g_autoptr(json_t) answer = json_load_file(path, 0, NULL);
    if (!answer || !g_hash_table_contains(flight->tasks, task))
      continue;
    sink(g_hash_table_lookup(flight->tasks, task), answer, data);
    g_hash_table_remove(flight->tasks, task);
    files_remove(manifest);
    files_remove(path);
  }
}

static char *describe_loss(const Flight *flight, const Site *site) {
  g_autoptr(GList) tasks = g_hash_table_get_keys(flight->tasks);
  g_autofree char *path = g_strconcat(tasks->data, ".log", NULL);
  g_autofree char *log = text_read(path, NULL);
  g_autofree char *said =
      text_last_line(log ? log : "it never started; do the nodes see the home?");
  return g_strdup_printf("a task on %s ended without an answer%s%s", site->name, *said ? ": " : "",
                         said);
}

char *flight_await(Flight *flight, const Site *site, FlightSink sink, gpointer data) {
  g_autoptr(GTimer) timer = g_timer_new();
  g_autoptr(GPtrArray) said = list_new();
  gboolean queued = TRUE;
  for (gint64 next_ask = SOONEST_ASK_MS;;) {
    const gint64 now = (gint64)(g_timer_elapsed(timer, NULL) * 1000);
    collect(flight, sink, data);
    if (!g_hash_table_size(flight->tasks) || stop_requested())
      return NULL;
    if (now >= next_ask && !queued)
      return describe_loss(flight, site);
    if (now >= next_ask) {
      g_autofree char *waiting = NULL;
      queued = queue_has(flight->home, flight->name, &waiting);
      next_ask = now + (queued ? CLAMP(now / 4, SOONEST_ASK_MS, RAREST_ASK_MS) : LATE_FILE_MS);
      if (waiting && !list_has(said, waiting)) {
        progress_say("waiting for %s: %s", site->name, waiting);
        list_add(said, waiting);
      }
    }
    wait_for(CLAMP(now / 20, SOONEST_LOOK_MS, RAREST_LOOK_MS));
  }
}
