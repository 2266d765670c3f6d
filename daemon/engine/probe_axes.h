// Settling a probe's axes for one command.
#pragma once

#include "catalog/catalog.h"
#include "probe/probe.h"

// Whether an axis is built in or configured. The error says how to configure one.
gboolean probe_axes_check(const Home *home, const char *axis, GError **error);
// Python that compiles its kernels at run time is tried on the installs of NVRTC, of which there
// are more, and which are smaller. Any other script or project is tried on those of nvcc.
void probe_axes_choose_toolkits(Catalog *catalog, Probe *probe);
// Does that, and adds `axis` (which may be NULL) to those that the probe uses.
gboolean probe_axes_add(const Home *home, Probe *probe, const char *axis, GError **error);
