// Probes that must not compile.
#pragma once

#include "build/compile.h"

// For such a probe, makes a rejection a pass and a compile that succeeded a failure. Call it after
// the control has been applied. Crashes, skips and errors stay as they are.
void must_not_compile_judge(Compiled *compiled, const Probe *probe);
