// The daemon's runs: when to start one, and what to do about one that stalls or dies.
#pragma once

#include "db/db.h"
#include "service/settings.h"

typedef struct RunScheduler RunScheduler;

RunScheduler *run_scheduler_new(void);

// Stops a run that is going on; the next daemon resumes it.
void run_scheduler_free(RunScheduler *scheduler);

// Does whatever is due. `db` is NULL while it cannot be opened.
void run_scheduler_tick(RunScheduler *scheduler, const Settings *settings, Db *db);

// The probes or the configuration have changed. A run gives way, and is resumed with them first.
void run_scheduler_restart(RunScheduler *scheduler);

// Asks for a run of what changed, once any run that is going on has ended.
void run_scheduler_request(RunScheduler *scheduler);
