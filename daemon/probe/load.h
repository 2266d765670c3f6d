// Turning a file or a folder into a probe.
#pragma once

#include "probe/probe.h"

#define PROBE_EXTENSIONS ".cu, .cpp, .cc, .cxx, .c, .ptx, .py or .sh"

// Loads a file, or a folder with a probe.* in it. An error names the file, the line and the fix.
Probe *probe_load(const char *path, const Overrides *overrides, GError **error);
// The same, with the overrides that a probe's `options` stand for.
Probe *probe_load_with_options(const char *path, const char *options, GError **error);

// The name of the probe at `path`, or NULL when that cannot be a probe. The caller frees it.
char *probe_name_of(const char *path);

// Whether a file name is that of a C or C++ source.
gboolean probe_is_host_source(const char *name);
