// Alerts by webhook. One is stored with the fact that it tells of, and sent until it is taken.
#pragma once

#include "base/home.h"
#include "db/runs.h"
#include "model/change.h"

gboolean alerts_check(const Config *config, GError **error);

// These two add to the caller's transaction.
void alerts_queue_change(Db *db, const Home *home, const Change *change);

// Ends the run as failed or stalled.
void alerts_give_up(Db *db, const Home *home, Run *run, RunState state, const char *why);

// Sends what waits, oldest first. FALSE when some must be tried again later.
gboolean alerts_deliver(const Home *home, GError **error);
