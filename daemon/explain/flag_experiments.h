// Which of its flags the failure needs, which setting avoids it, and whether the driver matters.
#pragma once

#include "explain/experiment_set.h"

typedef struct FlagExperiments FlagExperiments;

// `early` says that the failure comes before ptxas.
FlagExperiments *flag_experiments_begin(ExperimentSet *set, gboolean early);
void flag_experiments_free(FlagExperiments *flag_experiments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FlagExperiments, flag_experiments_free)

// Makes its claims, and fills the explanation's `flags` and `workarounds`. Says whether the bad
// side passes under another driver.
gboolean flag_experiments_conclude(ExperimentSet *set, const FlagExperiments *flag_experiments);
