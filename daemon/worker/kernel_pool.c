#include "worker/kernel_pool.h"

#include "model/cuda_errors.h"

enum {
  START_SECONDS = 180, // a large machine without persistence mode wakes slowly
  MOST_SPARES = 8,     // the driver starts processes nearly one at a time, so more gain little
};

KernelPool *kernel_pool_new(const char *dir) {
  return STRUCT_NEW(KernelPool, .dir = dir, .spares = g_ptr_array_new(),
                    .leaving = g_ptr_array_new());
}

void kernel_pool_free(KernelPool *pool) {
  kernel_pool_end_others(pool);
  child_result_free(kernel_pool_close(pool));
  UNREF_LISTS(pool->env, pool->spares, pool->leaving);
  g_free(pool);
}

static Child *spawn(const KernelPool *pool) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_worker());
  list_add(argv, "kernels");
  return child_start(&(ChildSpec){.argv = argv, .env = pool->env, .dir = pool->dir});
}

ChildResult *kernel_pool_close(KernelPool *pool) {
  pool->open = pool->used = FALSE;
  return pool->process ? child_finish(g_steal_pointer(&pool->process)) : NULL;
}

static char *close_silent_process(KernelPool *pool) {
  g_autoptr(ChildResult) result = kernel_pool_close(pool);
  g_autofree char *how = child_describe(result);
  return g_strdup_printf("the driver did not start: %s", how);
}

static Machine *hear_machine(KernelPool *pool) {
  g_autoptr(json_t) greeting = child_receive(pool->process, START_SECONDS);
  if (greeting)
    return machine_from_json(greeting);
  g_autofree char *problem = close_silent_process(pool);
  return machine_without_gpu(GPU_FAULTY, problem);
}

Machine *kernel_pool_discover(KernelPool *pool) {
  pool->process = spawn(pool);
  return hear_machine(pool);
}

static char *check_machine(KernelPool *pool) {
  g_autoptr(Machine) now = hear_machine(pool);
  if (now->state != GPU_READY)
    return g_strdup(now->problem);
  return machine_alike(now, pool->machine)
             ? NULL
             : g_strdup("the GPU or its driver changed during the run");
}

static void ask_to_open(Child *process) {
  kernel_call_send(process, (KernelRequest){.call = CALL_OPEN});
}

static char *check_opened(KernelPool *pool) {
  KernelReply reply;
  if (!kernel_call_receive(pool->process, START_SECONDS, &reply))
    return close_silent_process(pool);
  return reply.code ? cuda_error_describe(reply.code) : NULL;
}

// It is asked a second time, since under MPS another process's fault may have broken it meanwhile.
static gboolean take_spare(KernelPool *pool) {
  pool->process = g_ptr_array_steal_index(pool->spares, 0);
  ask_to_open(pool->process);
  g_autofree char *problem = check_machine(pool);
  for (int reply = 0; reply < 2 && !problem; reply++)
    problem = check_opened(pool);
  if (problem) {
    pool->exclusive = TRUE;
    child_result_free(kernel_pool_close(pool));
    kernel_pool_end_others(pool);
  }
  return !problem;
}

static char *try_open(KernelPool *pool) {
  if (!pool->process && pool->spares->len && take_spare(pool))
    return NULL;
  if (!pool->process) {
    pool->process = spawn(pool);
    char *problem = check_machine(pool);
    if (problem)
      return problem;
  }
  ask_to_open(pool->process);
  return check_opened(pool);
}

char *kernel_pool_open(KernelPool *pool) {
  char *problem = pool->open ? NULL : try_open(pool);
  if (problem)
    child_result_free(kernel_pool_close(pool));
  pool->open = !problem;
  return problem;
}

static void end_all_but(GPtrArray *processes, guint kept) {
  FOR_EACH (Child, process, processes)
    child_dismiss(process);
  while (processes->len > kept)
    child_result_free(child_finish(g_ptr_array_steal_index(processes, 0)));
}

void kernel_pool_replace(KernelPool *pool) {
  g_ptr_array_add(pool->leaving, g_steal_pointer(&pool->process));
  pool->open = pool->used = FALSE;
  // Faults come unannounced, so each one makes it keep more spares.
  const guint needed = pool->expected ? pool->expected : pool->replaced + 1;
  const guint most = pool->exclusive ? 0 : MOST_SPARES, wanted = MIN(needed, most);
  pool->replaced++;
  while (pool->spares->len < wanted) {
    Child *spare = spawn(pool);
    ask_to_open(spare);
    g_ptr_array_add(pool->spares, spare);
  }
  end_all_but(pool->leaving, most);
}

void kernel_pool_end_others(KernelPool *pool) {
  while (pool->spares->len)
    g_ptr_array_add(pool->leaving, g_ptr_array_steal_index(pool->spares, 0));
  end_all_but(pool->leaving, 0);
  pool->replaced = 0;
}
