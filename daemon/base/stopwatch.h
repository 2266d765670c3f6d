// The time that a trial would have taken on an idle machine: what it has computed, and what it has
// slept. Waiting for a core or a disk does not count. Pure; times are in microseconds.
#pragma once

#include "base/processes.h"

typedef struct {
  gint64 spent;
  gint64 read_at, cpu; // at the last sample
} Stopwatch;

// Takes a sample that was meant for `due`. Sleep is sampled, so read it often over a time limit.
void stopwatch_read(Stopwatch *watch, const Usage *usage, int cores, gint64 due, gint64 now);
