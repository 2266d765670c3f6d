// Questions about a list of compiler flags.
#pragma once

#include <glib.h>

// Adds the words of `text`, split as a shell would, with nothing expanded.
gboolean flags_parse(GPtrArray *flags, const char *text, GError **error);

// Whether any flag is one of the space-separated `names`, alone or followed by "=".
gboolean flags_have(const GPtrArray *flags, const char *names);

// The values given to any of `names`, as "NAME VALUE" or "NAME=VALUE"; also -IVALUE.
GPtrArray *flags_values(const GPtrArray *flags, const char *names);

// Whether they make nvcc stop before it links.
gboolean flags_stop_early(const GPtrArray *flags);

// The target that they name, or NULL. The caller frees it.
char *flags_arch(const GPtrArray *flags);

// Whether a flag is itself a file to compile or link.
gboolean flags_is_input(const GPtrArray *flags, guint index);

#define FLAGS_ARCH "-arch --gpu-architecture --gpu-name"
#define FLAGS_INCLUDE_DIR "-I --include-path -isystem --system-include"
#define FLAGS_INCLUDE_FILE "-include --pre-include"
#define FLAGS_HOST_COMPILER "-ccbin --compiler-bindir"
