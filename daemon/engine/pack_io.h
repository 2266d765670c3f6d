// Carrying GPU work to another machine, and its results back.
#pragma once

#include "engine/trial_runner.h"
#include "results/results_import.h"

// Writes a pack of the plan's waiting tasks, and notes in the database what its jobs stand for.
gboolean pack_io_write(TrialRunner *runner, const Plan *plan, const char *path, guint *cells,
                       GError **error);

// The same for waiting tasks that are not neighbours of each other.
gboolean pack_io_write_tasks(TrialRunner *runner, const GPtrArray *tasks, const char *path,
                             guint *cells, GError **error);

// Stores every whole trial of a results file, or on an error none. Importing again adds nothing.
gboolean pack_io_import(Db *db, const char *path, Import *import, GError **error);
