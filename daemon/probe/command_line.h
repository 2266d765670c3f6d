// Flags as people paste them: alone, or within the command line that a bug report gives.
#pragma once

#include "probe/probe.h"

// Adds the flags among `words` to `flags`. A whole command line also gives the probe its compiler,
// and the arguments and environment of the program that it goes on to run.
gboolean command_line_read(Probe *probe, GPtrArray *flags, const GPtrArray *words, GError **error);
