// Which cells a sweep tries. It varies one axis at a time, and holds the others at their newest
// and the driver at the system's.
#pragma once

#include "catalog/catalog.h"
#include "engine/task.h"
#include "model/machine.h"

// One variant along one axis. Lines of one variant share the task at which they cross.
typedef struct {
  Row *row;
  const char *axis;
  GPtrArray *tasks; // by version
} Line;

typedef struct {
  GPtrArray *rows, *tasks, *lines;
  GPtrArray *notes; // why some probes have no cells
} Plan;

typedef struct {
  const char *arch; // "sm_90", or NULL
  char *const *at;  // AXIS=VERSIONS, NULL-terminated; or NULL
  gboolean packing; // what needs a GPU will run on another machine
  guint recent;     // of a named axis only the newest so many; 0 for all
} PlanOptions;

// The plan borrows from `probes` and the catalog.
Plan *plan_make(const GPtrArray *probes, Catalog *catalog, const Machine *machine,
                const PlanOptions *options, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
