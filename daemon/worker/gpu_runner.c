#include "worker/gpu_runner.h"

#include <unistd.h>

#define VERSION_VARIABLE "CUBISECT_DRIVER_VERSION"

// Of the user's library path only the driver's directory is kept: the rest may hold another
// toolkit.
static void add_driver_dir(GPtrArray *dirs) {
  g_autoptr(GPtrArray) given = list_split(g_getenv("LD_LIBRARY_PATH"), ":");
  FOR_EACH (char, named, given) {
    g_autofree char *dir = g_canonicalize_filename(named, NULL);
    g_autofree char *library = g_build_filename(dir, "libcuda.so.1", NULL);
    if (files_is_file(library) && !g_str_has_suffix(dir, "/stubs")) {
      list_add(dirs, dir);
      return;
    }
  }
}

GPtrArray *gpu_runner_env(const GpuRunner *runner, const char *dir, const GPtrArray *libraries,
                          gboolean only_own) {
  GPtrArray *env = child_clean_env(dir);
  child_pass_env(env, "CUDA_DEVICE_ORDER " VERSION_VARIABLE " " MACHINE_COMPAT_VARIABLE);
  child_pass_env(env, CHILD_MPS_VARIABLES);
  if (runner->devices)
    list_addf(env, "CUDA_VISIBLE_DEVICES=%.*s", (int)strcspn(runner->devices, only_own ? "," : ""),
              runner->devices);
  else
    child_pass_env(env, "CUDA_VISIBLE_DEVICES");
  // A compat driver comes first: a toolkit may share its directory with the system's driver.
  g_autoptr(GPtrArray) dirs = list_split(g_getenv(MACHINE_COMPAT_VARIABLE), "");
  if (libraries)
    list_extend(dirs, libraries);
  add_driver_dir(dirs);
  g_autofree char *path = list_join(dirs, ":");
  if (dirs->len)
    list_addf(env, "LD_LIBRARY_PATH=%s", path);
  return env;
}

static GpuRunner *card_new(const char *scratch, const char *base) {
  GpuRunner *runner =
      STRUCT_NEW(GpuRunner, .scratch = scratch, .base = base, .cards = g_ptr_array_new(),
                 .kernels = kernel_pool_new(scratch), .passed_controls = TABLE_OF(NULL));
  g_mutex_init(&runner->lock);
  return runner;
}

// Tells the pool what is known so far of the runner's GPU.
static void set_up_kernels(const GpuRunner *runner) {
  KernelPool *pool = runner->kernels;
  g_clear_pointer(&pool->env, g_ptr_array_unref);
  pool->env = gpu_runner_env(runner, runner->scratch, NULL, TRUE);
  list_add(pool->env, ONE_CONNECTION);
  list_add(pool->env, "CUDA_DEVICE_MAX_COPY_CONNECTIONS=1"); // starts a tenth faster still
  pool->machine = runner->machine;
}

GpuRunner *gpu_runner_new(const char *scratch, const char *base) {
  GpuRunner *runner = card_new(scratch, base);
  set_up_kernels(runner);
  const Machine *machine = runner->machine = kernel_pool_discover(runner->kernels);
  if (machine->state == GPU_READY)
    g_setenv(VERSION_VARIABLE, machine->driver, TRUE);
  g_ptr_array_add(runner->cards, runner);
  runner->devices = machine->models->len > 1 ? machine_devices(machine, 0) : NULL;
  for (guint i = 1; i < machine->models->len; i++) {
    if (strcmp(machine->models->pdata[i], machine->gpu) != 0)
      continue;
    GpuRunner *card = card_new(scratch, base);
    card->machine = machine_copy(machine);
    card->devices = machine_devices(machine, i);
    g_ptr_array_add(runner->cards, card);
  }
  FOR_EACH (GpuRunner, card, runner->cards)
    set_up_kernels(card);
  return runner;
}

void gpu_runner_free(GpuRunner *runner) {
  if (!runner)
    return;
  for (guint i = 1; i < runner->cards->len; i++)
    gpu_runner_free(runner->cards->pdata[i]);
  kernel_pool_free(runner->kernels);
  g_ptr_array_unref(runner->cards);
  machine_free(runner->machine);
  g_hash_table_unref(runner->passed_controls);
  g_mutex_clear(&runner->lock);
  FREE_ALL(runner->devices, runner);
}

char *gpu_runner_file(const GpuRunner *runner, const Job *job, const char *name) {
  return g_canonicalize_filename(json_get_text(job->files, name), runner->base);
}
