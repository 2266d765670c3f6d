// Writing a home's trials for any other home to import.
#pragma once

#include "base/home.h"
#include "db/db.h"

typedef struct {
  gboolean all;        // not only what is new since the last export
  const char *machine; // the name to report under, or NULL for the host's
  guint rows, trials;  // that were written
} ResultsExport;

// If `path` is an earlier export, the new file has its trials too, so that none is lost.
gboolean results_export(Db *db, const Home *home, const char *path, ResultsExport *export,
                        GError **error);
