// Which cells a sweep tries. It varies one axis at a time, and holds the others at their newest.
#pragma once

#include "build/build.h"
#include "catalog/catalog.h"
#include "model/machine.h"

// The work on one cell, and what has come of it in this sweep.
typedef struct {
  Recipe recipe;
  Row *row;
  GHashTable *installs; // axis -> Install
  Cell *cell;           // without a GPU or driver, which only running adds
  char *label;          // for progress
  char *excuse;         // why it is skipped untried, or NULL

  guint trials;   // how many times to run it; 0 leaves that to the bench
  gboolean alone; // each in a fresh process

  Built *built;
  Trial *shown;     // the trial that stands for it; NULL while it has none
  Cell *ran_in;     // the cell of its run-stage trials, or NULL
  gboolean waiting; // it is built, and no GPU is here to run it
} Task;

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
} PlanOptions;

// The plan borrows from `probes` and the catalog.
Plan *plan_make(const GPtrArray *probes, Catalog *catalog, const Machine *machine,
                const PlanOptions *options, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

gboolean task_runs(const Task *task);
gboolean task_needs_gpu(const Task *task);

// The cell that the task's latest trial belongs to.
const Cell *task_cell(const Task *task);

// The row of a variant, not yet stored. The caller frees it.
Row *plan_row_of(const Probe *probe, const Variant *variant);

// The list that an axis's versions come from, for a row whose toolkit list is `toolkits`.
const char *plan_list_of(const char *axis, const char *toolkits);

// Splits AXIS=VERSIONS. The caller frees both.
gboolean plan_split_at(const char *typed, char **axis, char **versions, GError **error);
