// What each pack's jobs stand for. A result is believed only for a job that is listed here.
#pragma once

#include "db/db.h"
#include "model/cell.h"
#include "model/trial.h"

void packs_add(Db *db, const char *pack, gint64 run);

// `build` is the compile that made the job's artifact, or NULL.
void packs_add_job(Db *db, const char *pack, gint64 job, const Cell *cell, const Trial *build);

// The sweep that made the pack, or 0 if this home did not make it.
gint64 packs_run(Db *db, const char *pack);

// The job's cell, or NULL. `*build` gets its compile or NULL. The caller frees both.
Cell *packs_job(Db *db, const char *pack, gint64 job, Trial **build);
