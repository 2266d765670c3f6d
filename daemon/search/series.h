// A row's cells along one axis, with all else equal. Only these may be compared.
#pragma once

#include "model/order.h"
#include "search/cell_counts.h"

typedef struct {
  const char *version;
  GPtrArray *cells, *tallies; // borrowed from the CellCounts
  const char *limit;          // as in a CellCounts
  Stats measured, upper;
} VersionCounts;

typedef struct {
  char *axis;
  Order *order;
  json_t *conditions;   // the other axes' versions, and gpu, arch and host_compiler
  GPtrArray *versions;  // VersionCounts, in the axis's order
  GPtrArray *elsewhere; // the same for versions that were tried only under other conditions
  gboolean lacks_order; // some versions are imported, and only their own home knows their order
  char *baseline;       // the version that the others are timed against, or NULL
  double percent;       // by which they may be slower
} Series;

// The series under the conditions of `like`. It borrows from `counted_cells`.
Series *series_under(const GPtrArray *counted_cells, const char *axis, Order *order,
                     const Cell *like);

// The current series, newest first: the latest for each GPU model, target and driver in
// use. With `usual_first`, one that a sweep chose by itself comes before one chosen with --at.
GPtrArray *series_current(const GPtrArray *counted_cells, const char *axis, Order *order,
                          gboolean usual_first);

void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)
