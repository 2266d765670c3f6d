// `source = dir`: an axis whose versions are the subdirectories of `path`, used where they are.
#pragma once

#include "base/config.h"

// The versions' names, in order. Empty when the axis is not of this kind.
GPtrArray *source_dir_versions(const Config *config, const char *axis);

// Adds an Install for each version to `installs`.
gboolean source_dir_installs(const Config *config, const char *axis, GPtrArray *installs,
                             GError **error);
