// The other files that a script's or a project's trials have read. Only running shows which those
// are, so they cannot be part of a row. When one of them changes, the row's cells start afresh:
// they get a new `inputs`, and those with an earlier one no longer count.
#pragma once

#include "db/db.h"
#include "model/cell.h"

// Compares the files of a stored row with what they were, and sets row->inputs. `settings` is text
// that counts as one more such file. `run` marks the present sweep.
void inputs_refresh(Db *db, Row *row, const char *settings, gint64 run);
// Notes a file, or a directory of Python packages, as it is now, unless it is noted already.
void inputs_add(Db *db, const Row *row, const char *path);
// The set of paths that are noted for a row. The caller frees it.
GHashTable *inputs_paths(Db *db, gint64 row);
