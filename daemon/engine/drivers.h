// Running batches under the system's driver or a compat driver, one worker at a time.
// Wherever a compat driver is asked for, NULL stands for the system's driver.
#pragma once

#include "catalog/install.h"
#include "execute/executor.h"

typedef struct Drivers Drivers;

// Starts the system's driver in the background. Borrows `pool` and `scratch`.
Drivers *drivers_new(const GpuPool *pool, const char *scratch);
void drivers_free(Drivers *drivers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Drivers, drivers_free)

Executor *drivers_system(const Drivers *drivers);

// Ends the worker, whichever driver it has.
void drivers_rest(const Drivers *drivers);

// The skip or error that stands in for every run under `compat`, or NULL when it works.
Trial *drivers_refusal(Drivers *drivers, const Install *compat);

// Puts into `cell` the GPU, and the driver that is really loaded when `compat` is asked for.
void drivers_stamp(Drivers *drivers, const Install *compat, Cell *cell);

// As executor_run().
void drivers_run(Drivers *drivers, const Install *compat, Batch *batch, TrialSink sink,
                 gpointer data);
