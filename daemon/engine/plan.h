// Which cells can be tried. A line varies one axis of a variant's toolchain, with the other axes
// fixed at their newest version and the driver at the system's.
#pragma once

#include "engine/task.h"
#include "results/verdict_query.h"

typedef struct VariantPlan VariantPlan;

// One variant along one axis. The lines of a variant share the task at which they cross.
typedef struct {
  Row *row;
  const char *axis;
  GPtrArray *choices; // Install, by version; on the driver axis NULL is the system's
  GPtrArray *tasks;   // those that have been made, by version
  VariantPlan *variant;
  ProbeVerdict *answer;    // owned; a sweep puts its verdict here
  const Install *baseline; // for a slowdown; set before its tasks are made
} Line;

typedef struct {
  GPtrArray *rows, *tasks, *lines;
  GPtrArray *notes; // why some probes have no cells
  TaskContext context;
  GPtrArray *variants;
} Plan;

typedef struct {
  const char *arch;       // "sm_90", or NULL
  json_t *at;             // axis -> the versions to keep, as they would be typed; or NULL
  gboolean packing;       // what needs a GPU will run on another machine
  guint recent;           // of a named axis only the newest so many; 0 for all
  const Variant *variant; // the only one to plan, or NULL for all
  const GPtrArray *axes;  // in place of those that the probe uses; or NULL
  const char *along;      // the only axis to vary, or NULL for each
} PlanOptions;

// A plan with no tasks yet. It borrows from `probes`, the catalog, the machine and the options.
Plan *plan_new(const GPtrArray *probes, Catalog *catalog, const Machine *machine,
               const PlanOptions *options, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

const Probe *plan_probe_of_row(const Plan *plan, guint row);
// Whether the line needs a baseline (see baseline_choice.h).
gboolean plan_is_timed(const Line *line);
// Gives an empty line its tasks: for those of `versions` that it has, or for NULL all.
void plan_add_tasks(Plan *plan, Line *line, const GPtrArray *versions);
void plan_remove_tasks(Plan *plan);

// The task for one of the line's choices, outside the plan. The caller frees it.
Task *plan_task_new(const Plan *plan, const Line *line, Install *choice);
