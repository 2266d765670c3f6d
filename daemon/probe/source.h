// What can be told from a probe's code without compiling it.
#pragma once

#include "probe/probe.h"

// Lists the probe's own files, and sets `content`, `uses_header`, `arch_specific` and `host_only`.
gboolean source_gather(Probe *probe, GError **error);

// The bare code of those headers and further sources of a probe that might hold its main, its
// kernel or its checks. The caller frees it.
char *source_other_code(const Probe *probe);

// Whether a file's name says that it is a source, a header or a script.
gboolean source_is_code(const char *name);

// One of the probe's files as it is used: text has no byte-order mark and ends its lines in LF.
GBytes *source_read(const Probe *probe, const char *name, GError **error);

// The value of a PTX header directive such as ".target", or NULL. The caller frees it.
char *source_ptx_setting(const Probe *probe, const char *name);
