// The daemon's runs: when to start one, and what to do about one that stalls or dies.
#pragma once

#include "db/db.h"
#include "service/settings.h"

typedef struct Runner Runner;

Runner *runner_new(void);

// Stops a run that is going on; the next daemon resumes it.
void runner_free(Runner *runner);

// Does whatever is due. `db` is NULL while it cannot be opened.
void runner_tick(Runner *runner, const Settings *settings, Db *db);

// The probes or the configuration have changed. A run gives way, and is resumed with them first.
void runner_restart(Runner *runner);
