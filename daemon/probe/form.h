// Telling from a probe's code whether it is a program, a kernel, a script or only to be compiled.
#pragma once

#include "probe/probe.h"

// Sets its kind, and refuses code that would be misread. On an error, `*line` is the line at fault.
gboolean form_detect(Probe *probe, int *line, GError **error);
