// Reading the option --at AXIS=VERSIONS.
#pragma once

#include "base/common.h"

// An object of axis -> the versions that all of `typed` (NULL-terminated, or NULL) give it, with
// commas between.
json_t *at_option_read(char *const *typed, GError **error);
