// Storing the trials that another home has exported. Nothing in them is ever run.
#pragma once

#include "db/db.h"

#include <stdio.h>

// What came of importing a file, of an export or of a pack.
typedef struct {
  guint added, repeated; // trials
  guint unreadable;      // lines
  gboolean finished;     // the file has its end
  GPtrArray *cells;      // if not NULL, gets a Cell for the trials that were added
} Import;

// Whether the file starts as an export does.
gboolean results_import_recognise(const char *path);

// Each row that is whole is stored in a transaction of its own.
gboolean results_import(Db *db, FILE *file, Import *import, GError **error);
