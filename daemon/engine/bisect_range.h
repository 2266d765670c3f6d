// The versions that a bisection may try, and getting them installed.
#pragma once

#include "catalog/catalog.h"
#include "model/machine.h"

typedef struct {
  const Home *home;
  const char *list, *source;
  gboolean fetches;       // a source is named
  gboolean is_cheap;      // see axis_is_cheap()
  Catalog *catalog;       // replaced whenever something is installed
  Order *order;           // every version heard of, inside the bounds or not
  GPtrArray *versions;    // those that are installed or can be fetched, inside the bounds
  char *good, *bad;       // or NULL
  GPtrArray *unavailable; // versions whose fetch failed
  char *system;           // on the driver axis, the version of the system's; or NULL
  guint installs;
} BisectRange;

// `good` and `bad` are as typed, or NULL. `source` is NULL for the configured one.
BisectRange *bisect_range_open(const Home *home, const Machine *machine, const char *list,
                               const char *source, const char *good, const char *bad,
                               GError **error);

// A range over just `line`, which is also its order. `good` and `bad` are its ends.
BisectRange *bisect_range_along(const Home *home, const Machine *machine, const char *list,
                                const GPtrArray *line, const char *good, const char *bad);
void bisect_range_free(BisectRange *range);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BisectRange, bisect_range_free)

// Drops the cells of versions that are outside the range, or were not what their names mean now.
void bisect_range_keep_current(const BisectRange *range, const char *axis, GPtrArray *cell_counts);

// The commits after `after` and up to `by` that touch none of `read_files` (see files_read.h).
GHashTable *bisect_range_untouched(const BisectRange *range, const json_t *read_files,
                                   const char *after, const char *by);

gboolean bisect_range_is_installed(const BisectRange *range, const char *version);

// Fetches those of `versions` that are missing. One that cannot be had becomes unavailable.
gboolean bisect_range_install(BisectRange *range, const GPtrArray *versions, GError **error);
