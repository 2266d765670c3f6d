// Swapping each library that the probe uses, such as cuBLAS, between the two toolkits.
#pragma once

#include "explain/component_swap.h"

// Adds the two experiments for each. The caller frees the array.
GPtrArray *library_swaps_begin(ExperimentSet *set);
// Once they are tried: whether one of them has moved the failure.
gboolean library_swaps_move_failure(const GPtrArray *swaps);
// Makes their claims. If the failure follows a library, concludes the explanation and says so.
gboolean library_swaps_conclude(ExperimentSet *set, const GPtrArray *swaps);
// Blames one library.
void library_swaps_name(ExperimentSet *set, const Component *library);
