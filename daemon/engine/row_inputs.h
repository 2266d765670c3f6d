// What a script or a project reads is part of what was tried, so mending it starts afresh.
#pragma once

#include "db/db.h"
#include "engine/task.h"

// Stores the row, and for a script or a project checks the files that its trials have read.
void row_inputs_save_row(Db *db, Row *row, const Probe *probe, gint64 run);
// Notes the files that a trial read, and takes that list out of it.
void row_inputs_note(Db *db, const Home *home, const Task *task, Trial *trial);
