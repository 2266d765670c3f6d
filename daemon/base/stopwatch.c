#include "base/stopwatch.h"

void stopwatch_read(Stopwatch *watch, const Usage *usage, int cores, gint64 due, gint64 now) {
  // A process that ends while /proc is being read can be missed, for this sample.
  const gint64 cpu = MAX((gint64)(usage->cpu_seconds * G_USEC_PER_SEC), watch->cpu);
  const int busy_cores = CLAMP(usage->runnable, 1, cores);
  const gint64 passed = now - watch->read_at;
  watch->spent += MIN((cpu - watch->cpu) / busy_cores, passed);
  // What made us very late, such as a paused machine, has delayed the trial too.
  if (!usage->runnable && !usage->on_disk)
    watch->spent += MIN(passed, 2 * (due - watch->read_at));
  watch->cpu = cpu;
  watch->read_at = now;
}
