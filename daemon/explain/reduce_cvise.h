// The last pass of a reduction, which hands the code to C-Vise.
#pragma once

#include "explain/reducer.h"

void reduce_cvise(Reducer *reducer);
