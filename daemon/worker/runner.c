#include "worker/runner.h"

#include "base/files.h"
#include "base/list.h"
#include "model/cuda_errors.h"

#include <string.h>
#include <unistd.h>

#define VERSION_VARIABLE "CUBISECT_DRIVER_VERSION"

enum { START_SECONDS = 180 }; // a large machine without persistence mode wakes slowly

guint64 runner_memory(void) {
  return (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE) / 2;
}

// Of the user's library path only the driver's directory is kept: the rest may hold another
// toolkit.
static void add_driver_dir(GPtrArray *dirs) {
  g_autoptr(GPtrArray) given = list_split(g_getenv("LD_LIBRARY_PATH"), ":");
  FOR_EACH (char, entry, given) {
    g_autofree char *dir = g_canonicalize_filename(entry, NULL);
    g_autofree char *library = g_build_filename(dir, "libcuda.so.1", NULL);
    if (files_is_file(library) && !g_str_has_suffix(dir, "/stubs")) {
      list_add(dirs, dir);
      return;
    }
  }
}

GPtrArray *runner_env(const char *dir, const GPtrArray *libraries) {
  GPtrArray *env = child_clean_env(dir);
  child_pass_env(env, "CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER " VERSION_VARIABLE
                      " " MACHINE_SET_VARIABLE);
  // A set comes first: a toolkit may share its directory with the system's driver.
  g_autoptr(GPtrArray) dirs = list_split(g_getenv(MACHINE_SET_VARIABLE), "");
  if (libraries)
    list_extend(dirs, libraries);
  add_driver_dir(dirs);
  g_autofree char *path = list_join(dirs, ":");
  if (dirs->len)
    list_addf(env, "LD_LIBRARY_PATH=%s", path);
  return env;
}

ChildResult *runner_close_host(Runner *runner) {
  runner->host_open = runner->host_used = FALSE;
  return runner->host ? child_finish(g_steal_pointer(&runner->host)) : NULL;
}

static char *why_silent(Runner *runner) {
  g_autoptr(ChildResult) result = runner_close_host(runner);
  g_autofree char *how = child_describe(result);
  return g_strdup_printf("the driver did not start: %s", how);
}

static Machine *start_host(Runner *runner) {
  g_autoptr(GPtrArray) argv = list_new();
  list_add(argv, child_worker());
  list_add(argv, "host");
  g_autoptr(GPtrArray) env = runner_env(runner->scratch, NULL);
  list_add(env, "CUDA_DEVICE_MAX_CONNECTIONS=1"); // one stream is all we use; halves start-up
  runner->host = child_start(&(ChildSpec){.argv = argv, .env = env, .dir = runner->scratch});
  g_autoptr(json_t) greeting = child_receive(runner->host, START_SECONDS);
  if (greeting)
    return machine_from_json(greeting);
  g_autofree char *problem = why_silent(runner);
  return machine_without_gpu(GPU_FAULTY, problem);
}

static char *try_open(Runner *runner) {
  if (!runner->host) {
    g_autoptr(Machine) now = start_host(runner);
    if (now->state != GPU_READY)
      return g_strdup(now->problem);
    if (strcmp(now->gpu, runner->machine->gpu) != 0 ||
        strcmp(now->driver_build, runner->machine->driver_build) != 0)
      return g_strdup("the GPU or its driver changed during the run");
  }
  g_autoptr(json_t) request = json_object();
  child_send(runner->host, request);
  g_autoptr(json_t) reply = child_receive(runner->host, START_SECONDS);
  if (!reply)
    return why_silent(runner);
  const int code = (int)json_get_integer(reply, "code");
  return code ? cuda_error_describe(code) : NULL;
}

char *runner_open_host(Runner *runner) {
  char *problem = runner->host_open ? NULL : try_open(runner);
  if (problem)
    child_result_free(runner_close_host(runner));
  runner->host_open = !problem;
  return problem;
}

Runner *runner_new(const char *scratch, const char *base) {
  Runner *runner = g_new0(Runner, 1);
  runner->scratch = scratch;
  runner->base = base;
  runner->sound_controls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_mutex_init(&runner->lock);
  runner->machine = start_host(runner);
  if (runner->machine->state == GPU_READY)
    g_setenv(VERSION_VARIABLE, runner->machine->driver, TRUE);
  return runner;
}

void runner_free(Runner *runner) {
  if (!runner)
    return;
  child_result_free(runner_close_host(runner));
  machine_free(runner->machine);
  g_hash_table_unref(runner->sound_controls);
  g_mutex_clear(&runner->lock);
  g_free(runner);
}

char *runner_file(const Runner *runner, const json_t *job, const char *name) {
  return g_canonicalize_filename(json_get_text(json_object_get(job, "files"), name), runner->base);
}
