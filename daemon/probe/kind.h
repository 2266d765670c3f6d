// The forms that a probe can have. Only probe/form.c names them; see ProbeKind.
#pragma once

#include "probe/probe.h"

extern const ProbeKind kind_program;      // has main
extern const ProbeKind kind_kernel;       // has the kernel `probe`
extern const ProbeKind kind_compile_only; // has neither
extern const ProbeKind kind_replay;       // has probe.replay
extern const ProbeKind kind_script;
extern const ProbeKind kind_project; // has probe.project
