// Which of its flags the failure needs, which setting avoids it, and whether the driver matters.
#pragma once

#include "explain/experiment_set.h"

// Adds the experiments, and gives an array for flag_experiments_conclude(), which the caller frees.
// `early` says that the failure comes before ptxas.
GPtrArray *flag_experiments_begin(ExperimentSet *set, gboolean early);

// Where leaving out several flags has changed the outcome, adds experiments on fewer of them. Says
// whether it added any.
gboolean flag_experiments_split(ExperimentSet *set, GPtrArray *changes);

// Makes the claims, and fills the explanation's `flags`, `workarounds` and `drivers`.
void flag_experiments_conclude(ExperimentSet *set, const GPtrArray *changes);
// Once the component is named: says so if the failure needs this host compiler or this target.
void flag_experiments_qualify(ExperimentSet *set, const GPtrArray *changes);
