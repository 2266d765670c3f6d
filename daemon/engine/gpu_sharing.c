// A small program spends its time making and ending a context. The driver does that over twice as
// fast for several programs at once, if each asks for only one connection to the GPU.
//
// That may only repeat what is known: the program has always passed in this cell, and quickly. One
// connection would hide a race between streams, so its code must also show no way to make a stream.
#include "engine/gpu_sharing.h"

#include "db/history.h"
#include "db/trials.h"

enum { QUICK_SECONDS = 3 };

// The streams of the C++ library are no concern. Thrust, CUB and other programs may make their own.
#define MAY_MAKE_STREAMS                                                                           \
  "(?i)(?<![iofs]|string)stream|graph|thrust|\\bcub\\b|CUDA_DEVICE_MAX_CONNECTIONS|"               \
  "\\b(dlopen|system|popen|exec[lv]\\w*|posix_spawnp?)\\s*\\("

static gboolean has_one_stream(const Task *task) {
  const Probe *probe = task->spec.probe;
  g_autofree char *flags = list_join(task->spec.variant->flags, " ");
  g_autofree char *settings = list_join(probe->env, " ");
  return !task->spec.others->len && !task->built->probe->libraries->len &&
         !text_matches(MAY_MAKE_STREAMS "|(^| )(-l(?!ineinfo)|--library)|\\.(a|o|so)\\b", flags) &&
         !text_matches(MAY_MAKE_STREAMS, settings) && !probe_mentions(probe, MAY_MAKE_STREAMS);
}

void gpu_sharing_offer(Job *job, const Task *task, Db *db, const Cell *cell) {
  // Several trials are a search for a rare failure, whose rate other work may change.
  if (!job->gpu || job->fresh_process || job->trials > 1 || task->request.trials ||
      task->is_timed || job->sanitizer || job->launch_dir)
    return;
  g_autoptr(GPtrArray) latest = history_latest(db, &(Cell){.id = cells_find(db, cell)});
  const Trial *pass = latest->len == 1 ? latest->pdata[0] : NULL;
  if (pass && pass->outcome == OUTCOME_PASS &&
      json_get_number(pass->metrics, "run-seconds") < QUICK_SECONDS && has_one_stream(task))
    job->passed_with = g_strdup(pass->log);
}
