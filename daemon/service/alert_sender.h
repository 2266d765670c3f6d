// Sends the daemon's alerts on a thread, so that a slow webhook holds nothing else up.
#pragma once

#include "base/home.h"
#include "db/db.h"

#include <stdatomic.h>

typedef struct {
  GThread *thread;
  atomic_bool has_ended;
  const Home *home;
  gint64 pause, next; // the pause doubles with each failure
} AlertSender;

// `home` must live until alert_sender_finish().
void alert_sender_tick(AlertSender *sender, const Home *home, Db *db);

// Waits for the call that is under way, and forgets earlier failures.
void alert_sender_finish(AlertSender *sender);
