// What /proc says of the processes below a keeper.
#pragma once

#include <glib.h>

typedef struct {
  guint64 resident; // bytes
  double cpu_seconds;
} Usage;

// Of all our descendants that are alive, with the time of the children that they have waited for.
Usage processes_usage(void);

// Whether any of them is mostly ready to run, or waiting for a disk. Takes a moment.
gboolean processes_are_eager(void);

// Kills and reaps them. We must be their subreaper.
void processes_kill_descendants(void);

// Kills what is left in the session of a keeper that was itself killed.
void processes_kill_session(int session);
