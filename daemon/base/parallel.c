#include "base/parallel.h"

#include "base/stop.h"

#include <sched.h>
#include <stdatomic.h>

typedef struct {
  const GPtrArray *items;
  GFunc work;
  gpointer data;
  atomic_uint next;
} Queue;

guint parallel_cores(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (guint)CPU_COUNT(&allowed)
                                                             : g_get_num_processors();
}

static gpointer drain(gpointer data) {
  Queue *queue = data;
  for (guint i; !stop_requested() && (i = queue->next++) < queue->items->len;)
    queue->work(queue->items->pdata[i], queue->data);
  return NULL;
}

void parallel_each(const GPtrArray *items, guint threads, GFunc work, gpointer data) {
  Queue queue = {.items = items, .work = work, .data = data};
  g_autoptr(GPtrArray) helpers = g_ptr_array_new();
  for (guint i = 1; i < MIN(threads, items->len); i++)
    g_ptr_array_add(helpers, g_thread_new("parallel", drain, &queue));
  drain(&queue);
  for (guint i = 0; i < helpers->len; i++)
    g_thread_join(helpers->pdata[i]);
}
