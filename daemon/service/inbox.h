// The directory into which other machines' results are dropped.
#pragma once

#include "db/runs.h"

// The paths of the files that have arrived whole, or have stopped growing. The caller frees them.
GPtrArray *inbox_arrivals(const char *dir);

// Imports those and removes them. One that is refused or damaged is moved to `rejected`, and
// becomes a problem of the run.
void inbox_take(Db *db, const char *dir, Run *run);
