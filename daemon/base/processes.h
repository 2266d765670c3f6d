// What /proc says of the processes below a supervisor.
#pragma once

#include <glib.h>

typedef struct {
  guint64 resident;      // bytes
  double cpu_seconds;    // of those that have ended too
  int runnable, on_disk; // threads that have or want a core; that wait for a disk
} Usage;

// Of all our descendants, at this moment.
Usage processes_usage(void);

// The CPU time of those that we have waited for.
double processes_reaped_seconds(void);

// Kills and reaps them. We must be their subreaper.
void processes_kill_descendants(void);

// Kills what is left in the session of a supervisor that was itself killed.
void processes_kill_session(int session);
