#include "base/stopwatch.h"

void stopwatch_read(Stopwatch *watch, const Usage *usage, int cores, gint64 due, gint64 now) {
  // A process that ends while /proc is being read can be missed, for that reading.
  const gint64 cpu = MAX((gint64)(usage->cpu_seconds * G_USEC_PER_SEC), watch->cpu);
  const int abreast = CLAMP(usage->runnable, 1, cores);
  const gint64 passed = now - watch->read_at;
  watch->spent += MIN((cpu - watch->cpu) / abreast, passed);
  // What made us very late, such as a paused machine, has held the trial up too.
  if (!usage->runnable && !usage->on_disk)
    watch->spent += MIN(passed, 2 * (due - watch->read_at));
  watch->cpu = cpu;
  watch->read_at = now;
}
