// The passes that drop whole headers, declarations and statements, before C-Vise works on the rest.
#pragma once

#include "explain/reducer.h"

void reduce_coarse(Reducer *reducer);
// Puts the headers into the main source, if it then fails as before.
void reduce_coarse_join(Reducer *reducer);
