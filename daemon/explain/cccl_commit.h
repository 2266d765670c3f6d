// From "the CCCL headers" to the commit, where a git axis for them is configured.
#pragma once

#include "explain/component_swap.h"

// Sets the explanation's `commits`. Gives the number of cells that it put in a pack.
guint cccl_commit_find(ExperimentSet *set, const ComponentSwap *headers);
