#include "service/probe_watch.h"

#include "base/digest.h"
#include "probe/corpus.h"

enum { LEAST_PAUSE_US = 700000, PAUSE_PER_COST = 30 };

static char *state_of_files(const char *dir) {
  g_autoptr(GPtrArray) names = files_walk(dir);
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (char, name, names) {
    g_autofree char *path = g_build_filename(dir, name, NULL);
    list_add(parts, name);
    g_ptr_array_add(parts, files_stamp(path));
  }
  return digest_list(parts);
}

static char *state_of_probes(const char *dir) {
  g_autoptr(Corpus) corpus = corpus_load(dir, NULL, &(Overrides){0}, NULL);
  g_autoptr(GPtrArray) parts = list_new();
  FOR_EACH (Probe, probe, corpus->probes) {
    list_add(parts, probe->path);
    list_extend(parts, probe->stamps);
  }
  return digest_list(parts);
}

// Takes `now`, and says whether it differs from what was kept.
static gboolean replace(char **kept, char *now) {
  const gboolean differs = g_strcmp0(*kept, now) != 0;
  g_free(*kept);
  *kept = now;
  return differs;
}

gboolean probe_watch_poll(ProbeWatch *watch, const char *dir) {
  const gint64 start = g_get_monotonic_time();
  if (start < watch->next)
    return FALSE;
  const gboolean moving = replace(&watch->files, state_of_files(dir));
  const gint64 cost = g_get_monotonic_time() - start;
  watch->next = start + MAX(LEAST_PAUSE_US, cost * PAUSE_PER_COST);
  return !moving && replace(&watch->settled, g_strdup(watch->files)) &&
         replace(&watch->probes, state_of_probes(dir));
}

void probe_watch_clear(ProbeWatch *watch) {
  FREE_ALL(watch->files, watch->settled, watch->probes);
  *watch = (ProbeWatch){0};
}
