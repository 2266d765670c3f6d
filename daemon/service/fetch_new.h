// Fetching the versions that are new since the last run.
#pragma once

#include "db/runs.h"
#include "service/settings.h"

// Looks at every axis that has a source; for toolkits, at the lists that `probes` use.
// What fails becomes one of the run's problems, and is tried again by the next run.
void fetch_new_versions(Db *db, const Settings *settings, const GPtrArray *probes, Run *run);
