// From "the CCCL headers" to the commit, where a git axis for them is configured.
#pragma once

#include "explain/crossing.h"

// Sets the explanation's `commits`. Gives the number of cells that it put in a pack.
guint commit_seek(Inquest *inquest, const Crossing *headers);
