#include "worker/kernel_pool.h"

#include "base/list.h"
#include "model/cuda_errors.h"

enum {
  START_SECONDS = 180, // a large machine without persistence mode wakes slowly
  MOST_SPARES = 4,     // the driver starts processes nearly one at a time, so more gain little
};

static Child *spawn(const GpuRunner *runner) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_worker());
  list_add(argv, "host");
  g_autoptr(GPtrArray) env = gpu_runner_env(runner, runner->scratch, NULL, TRUE);
  list_add(env, "CUDA_DEVICE_MAX_CONNECTIONS=1"); // one stream is all we use; halves start-up
  return child_start(&(ChildSpec){.argv = argv, .env = env, .dir = runner->scratch});
}

ChildResult *kernel_pool_close(GpuRunner *runner) {
  runner->process_open = runner->process_used = FALSE;
  return runner->process ? child_finish(g_steal_pointer(&runner->process)) : NULL;
}

static char *why_silent(GpuRunner *runner) {
  g_autoptr(ChildResult) result = kernel_pool_close(runner);
  g_autofree char *how = child_describe(result);
  return g_strdup_printf("the driver did not start: %s", how);
}

static Machine *hear_machine(GpuRunner *runner) {
  g_autoptr(json_t) greeting = child_receive(runner->process, START_SECONDS);
  if (greeting)
    return machine_from_json(greeting);
  g_autofree char *problem = why_silent(runner);
  return machine_without_gpu(GPU_FAULTY, problem);
}

Machine *kernel_pool_look(GpuRunner *runner) {
  runner->process = spawn(runner);
  return hear_machine(runner);
}

static char *check_machine(GpuRunner *runner) {
  g_autoptr(Machine) now = hear_machine(runner);
  return now->state != GPU_READY ? g_strdup(now->problem)
         : machine_alike(now, runner->machine)
             ? NULL
             : g_strdup("the GPU or its driver changed during the run");
}

static void ask_to_open(Child *process) {
  g_autoptr(json_t) request = json_object();
  child_send(process, request);
}

static char *check_opened(GpuRunner *runner) {
  g_autoptr(json_t) reply = child_receive(runner->process, START_SECONDS);
  if (!reply)
    return why_silent(runner);
  const int code = (int)json_get_integer(reply, "code");
  return code ? cuda_error_describe(code) : NULL;
}

// It is asked a second time, since under MPS another host's fault may have spoiled it meanwhile.
static gboolean take_spare(GpuRunner *runner) {
  runner->process = g_ptr_array_steal_index(runner->spares, 0);
  ask_to_open(runner->process);
  g_autofree char *problem = check_machine(runner);
  for (int reply = 0; reply < 2 && !problem; reply++)
    problem = check_opened(runner);
  if (problem) {
    runner->exclusive = TRUE;
    child_result_free(kernel_pool_close(runner));
    kernel_pool_end_others(runner);
  }
  return !problem;
}

static char *try_open(GpuRunner *runner) {
  if (!runner->process && runner->spares->len && take_spare(runner))
    return NULL;
  if (!runner->process) {
    runner->process = spawn(runner);
    char *problem = check_machine(runner);
    if (problem)
      return problem;
  }
  ask_to_open(runner->process);
  return check_opened(runner);
}

char *kernel_pool_open(GpuRunner *runner) {
  char *problem = runner->process_open ? NULL : try_open(runner);
  if (problem)
    child_result_free(kernel_pool_close(runner));
  runner->process_open = !problem;
  return problem;
}

static void finish_beyond(GPtrArray *hosts, guint kept) {
  FOR_EACH (Child, process, hosts)
    child_dismiss(process);
  while (hosts->len > kept)
    child_result_free(child_finish(g_ptr_array_steal_index(hosts, 0)));
}

void kernel_pool_replace(GpuRunner *runner) {
  g_ptr_array_add(runner->leaving, g_steal_pointer(&runner->process));
  runner->process_open = runner->process_used = FALSE;
  const guint wanted = runner->exclusive ? 0 : MIN(runner->replaced / 2 + 1, MOST_SPARES);
  runner->replaced++;
  while (runner->spares->len < wanted) {
    Child *spare = spawn(runner);
    ask_to_open(spare);
    g_ptr_array_add(runner->spares, spare);
  }
  finish_beyond(runner->leaving, wanted);
}

void kernel_pool_end_others(GpuRunner *runner) {
  while (runner->spares->len)
    g_ptr_array_add(runner->leaving, g_ptr_array_steal_index(runner->spares, 0));
  finish_beyond(runner->leaving, 0);
  runner->replaced = 0;
}
