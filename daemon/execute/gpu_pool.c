#include "execute/gpu_pool.h"

static void gpu_pool_free(GpuPool *pool) {
  FREE_ALL(pool->devices, pool->partition, pool->constraint, pool->name, pool);
}

// A constraint may hold commas, as in Slurm's "a,b".
static GPtrArray *choices(const Home *home, const char *key, const char *separators) {
  GPtrArray *words = list_split(config_get(home->config, NULL, key), separators);
  if (!words->len)
    list_add(words, "");
  return words;
}

GPtrArray *gpu_pool_list(const Home *home, gboolean here) {
  GPtrArray *pools = LIST_OF(gpu_pool_free);
  const char *executor = config_get(home->config, NULL, "executor");
  if (here || !executor || g_ascii_strcasecmp(executor, "slurm") != 0) {
    g_ptr_array_add(pools, g_new0(GpuPool, 1));
    return pools;
  }
  g_autoptr(GPtrArray) partitions = choices(home, "slurm-partitions", ", \t");
  g_autoptr(GPtrArray) constraints = choices(home, "slurm-constraints", " \t");
  FOR_EACH (char, partition, partitions)
    FOR_EACH (char, constraint, constraints) {
      char *name = g_strconcat(*partition ? "partition " : "the default partition", partition,
                               *constraint ? " with " : "", constraint, NULL);
      g_ptr_array_add(pools, STRUCT_NEW(GpuPool, .home = home, .partition = g_strdup(partition),
                                        .constraint = g_strdup(constraint), .name = name));
    }
  return pools;
}

void gpu_pool_add_models(GPtrArray *pools, const Machine *machine) {
  g_autoptr(GPtrArray) seen = list_split(machine->gpu, "");
  for (guint i = 1; i < machine->models->len; i++) {
    if (!list_has(seen, machine->models->pdata[i]))
      g_ptr_array_add(pools, STRUCT_NEW(GpuPool, .devices = machine_devices(machine, i)));
    list_add_once(seen, machine->models->pdata[i]);
  }
}
