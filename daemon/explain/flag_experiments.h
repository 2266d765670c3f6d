// Which of its flags the failure needs, which setting avoids it, and whether the driver matters.
#pragma once

#include "explain/experiment_set.h"

// Adds the experiments, and gives an array for flag_experiments_conclude(), which the caller frees.
// `early` says that the failure comes before ptxas.
GPtrArray *flag_experiments_begin(ExperimentSet *set, gboolean early);

// Gives each change that has passed so far as many trials as a pass needs.
gboolean flag_experiments_repeat_passes(ExperimentSet *set, const GPtrArray *changes,
                                        GError **error);

// Makes the claims, and fills the explanation's `flags`, `workarounds` and `drivers`.
void flag_experiments_conclude(ExperimentSet *set, const GPtrArray *changes);
// Once the component is named: says so if the failure needs this host compiler or this target.
void flag_experiments_qualify(ExperimentSet *set, const GPtrArray *changes);
