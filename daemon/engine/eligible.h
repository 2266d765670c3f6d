// `probe.requires`, as far as it can be judged before anything runs. Each function gives the reason
// to skip the cell, for the caller to free, or NULL.
#pragma once

#include "build/recipe.h"
#include "model/machine.h"

char *eligible_version(const Probe *probe, const char *axis, const char *version);

// The worker that runs a cell checks `sm` and `driver` again, against the GPU that it really has.
char *eligible_machine(const Recipe *recipe, const Machine *machine, gboolean packing);
