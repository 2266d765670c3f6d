// Signs that the probe itself is at fault. Their absence proves nothing.
#pragma once

#include "explain/experiment_set.h"

enum { SANITIZER_TOOLS = 4 };

typedef struct {
  Experiment *debug; // the good side under -G; any of these may be NULL
  Experiment *sanitized[SANITIZER_TOOLS];
} UbChecks;

UbChecks ub_checks_begin(ExperimentSet *set);

// Makes its claims, and says whether the probe probably relies on undefined behaviour.
gboolean ub_checks_conclude(ExperimentSet *set, const UbChecks *ub_checks);
