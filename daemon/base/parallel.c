#include "base/parallel.h"

#include "base/error.h"
#include "base/stop.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
  const GPtrArray *items;
  GFunc work;
  ParallelWork attempt; // in place of `work`
  GError **errors;      // of each attempt
  gpointer data;
  guint threads;
  atomic_uint next;
  atomic_bool has_failed;
} Queue;

guint parallel_cores(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (guint)CPU_COUNT(&allowed)
                                                             : g_get_num_processors();
}

static gpointer drain(gpointer data) {
  Queue *queue = data;
  for (guint i; !stop_requested() && (i = queue->next++) < queue->items->len;) {
    if (queue->has_failed && i >= queue->threads)
      break;
    if (queue->work)
      queue->work(queue->items->pdata[i], queue->data);
    else if (!queue->attempt(queue->items->pdata[i], queue->data, &queue->errors[i]))
      queue->has_failed = TRUE;
  }
  return NULL;
}

static void run(Queue *queue) {
  g_autoptr(GPtrArray) helpers = g_ptr_array_new();
  for (guint i = 1; i < MIN(queue->threads, queue->items->len); i++)
    g_ptr_array_add(helpers, g_thread_new("parallel", drain, queue));
  drain(queue);
  for (guint i = 0; i < helpers->len; i++)
    g_thread_join(helpers->pdata[i]);
}

void parallel_each(const GPtrArray *items, guint threads, GFunc work, gpointer data) {
  run(&(Queue){.items = items, .work = work, .data = data, .threads = threads});
}

gboolean parallel_try(const GPtrArray *items, guint threads, ParallelWork work, gpointer data,
                      GError **error) {
  g_autofree GError **errors = g_new0(GError *, items->len);
  run(&(Queue){
      .items = items, .attempt = work, .errors = errors, .data = data, .threads = threads});
  gboolean ok = TRUE;
  for (guint i = 0; i < items->len; i++) {
    if (errors[i])
      g_propagate_error(ok ? error : NULL, errors[i]);
    ok &= !errors[i];
  }
  return ok && (!stop_requested() || error_set(error, "stopped"));
}
