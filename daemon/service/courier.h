// Sends the daemon's alerts on a thread, so that a slow webhook holds nothing else up.
#pragma once

#include "base/home.h"
#include "db/db.h"

#include <stdatomic.h>

typedef struct {
  GThread *thread;
  atomic_bool back;
  const Home *home;
  gint64 pause, next; // the pause doubles with each failure
} Courier;

// `home` must live until courier_rest().
void courier_tick(Courier *courier, const Home *home, Db *db);

// Waits for the call that is under way, and forgets earlier failures.
void courier_rest(Courier *courier);
