// Trying probes on every installed version, and confirming the boundaries that appear.
#pragma once

#include "engine/trial_runner.h"
#include "results/verdict_query.h"

typedef struct {
  PlanOptions plan;
  const char *pack; // where to write the GPU work; NULL to run it here
  guint trials;     // 0: as the probes say
  // Not 0: leaves out the cells that a sweep with this mark, or a later one, has seen.
  gint64 resume;
  gboolean only_untried;   // with `resume`: and those that ever got anywhere
  gboolean confirm_newest; // as if the newest version were at a boundary
} SweepOptions;

typedef struct {
  Catalog *catalog; // borrowed
  Plan *plan;
  GPtrArray *answers; // ProbeVerdict: those of the plan's lines

  guint packed;                        // cells
  double run_seconds, confirm_seconds; // the first pass, and the confirmations after it
  GPtrArray *unreached;                // why some GPU pools were not swept
  GPtrArray *absorbed;                 // Sweep: what is left of the later pools' own
} Sweep;

// Sweeps each GPU pool. The result borrows from `probes` and the catalog.
Sweep *sweep_run(TrialRunner *runner, Catalog *catalog, const GPtrArray *probes,
                 const SweepOptions *options, GError **error);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)
