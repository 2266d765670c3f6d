#include "execute/site.h"

#include "base/list.h"

static void site_free(Site *site) {
  g_free(site->devices);
  g_free(site->partition);
  g_free(site->constraint);
  g_free(site->name);
  g_free(site);
}

static void add(GPtrArray *sites, Site site) {
  g_ptr_array_add(sites, g_memdup2(&site, sizeof site));
}

// A constraint may hold commas, as in Slurm's "a,b".
static GPtrArray *choices(const Home *home, const char *key, const char *separators) {
  GPtrArray *words = list_split(config_get(home->config, NULL, key), separators);
  if (!words->len)
    list_add(words, "");
  return words;
}

GPtrArray *site_list(const Home *home, gboolean here) {
  GPtrArray *sites = LIST_OF(site_free);
  const char *executor = config_get(home->config, NULL, "executor");
  if (here || !executor || g_ascii_strcasecmp(executor, "slurm") != 0) {
    add(sites, (Site){0});
    return sites;
  }
  g_autoptr(GPtrArray) partitions = choices(home, "slurm-partitions", ", \t");
  g_autoptr(GPtrArray) constraints = choices(home, "slurm-constraints", " \t");
  FOR_EACH (char, partition, partitions)
    FOR_EACH (char, constraint, constraints)
      add(sites,
          (Site){.home = home,
                 .partition = g_strdup(partition),
                 .constraint = g_strdup(constraint),
                 .name = g_strconcat(*partition ? "partition " : "the default partition", partition,
                                     *constraint ? " with " : "", constraint, NULL)});
  return sites;
}

void site_add_models(GPtrArray *sites, const Machine *machine) {
  g_autoptr(GPtrArray) seen = list_split(machine->gpu, "");
  for (guint i = 1; i < machine->models->len; i++) {
    if (!list_has(seen, machine->models->pdata[i]))
      add(sites, (Site){.devices = machine_devices(machine, i)});
    list_add_once(seen, machine->models->pdata[i]);
  }
}
