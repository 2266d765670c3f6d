// `probe.requires`, as far as it can be judged before anything runs. Each function gives the reason
// to skip the cell, for the caller to free, or NULL.
#pragma once

#include "build/build_spec.h"
#include "model/machine.h"

char *skip_reason_for_version(const Probe *probe, const char *axis, const char *version);

// The worker that runs a cell checks `sm` and `driver` again, against the GPU that it really has.
char *skip_reason_for_machine(const BuildSpec *spec, const Machine *machine, gboolean packing);
// Where an axis that replaces a part could have no effect. `cannot_mix` says that the toolkit does
// not take another's ptxas.
char *skip_reason_for_parts(const BuildSpec *spec, gboolean cannot_mix);
