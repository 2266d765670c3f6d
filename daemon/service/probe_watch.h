// Noticing that probes have come, changed or gone. It looks at the files' times, because
// notifications do not cross a network file system.
#pragma once

#include "base/common.h"

typedef struct {
  char *files;   // how all files stood at the last look
  char *settled; // the same, when they last stood still
  char *probes;  // how the probes' own files stood then
  gint64 next;   // when to look again
} ProbeWatch;

// TRUE once for each change, when the directory has stood still from one look to the next.
gboolean probe_watch_poll(ProbeWatch *watch, const char *dir);
void probe_watch_clear(ProbeWatch *watch);
