// A row's records along one axis, with all else held equal. Only these may be compared.
#pragma once

#include "model/order.h"
#include "search/cell_counts.h"

typedef struct {
  const char *version;
  GPtrArray *cells, *tallies; // borrowed from the records
  const char *limit;          // as in a CellCounts
  Stats measured;
} VersionCounts;

typedef struct {
  char *axis;
  Order *order;
  json_t *conditions;   // the other axes' versions, and gpu, arch and host_compiler
  GPtrArray *points;    // by version
  GPtrArray *elsewhere; // points for other versions, from trials under other conditions
} Series;

// The series under the conditions of `like`. It borrows from `records`.
Series *series_under(const GPtrArray *records, const char *axis, Order *order, const Cell *like);

// The series that stand today, newest first: the latest for each GPU model, target and driver in
// use. With `usual_first`, one that a sweep chose by itself comes before one chosen with --at.
GPtrArray *series_current(const GPtrArray *records, const char *axis, Order *order,
                          gboolean usual_first);

void series_free(Series *series);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Series, series_free)
