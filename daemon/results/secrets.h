// Recognising passwords, tokens and keys in source, flags and logs.
#pragma once

#include "base/common.h"

// Adds the secrets in `text`, which is valid UTF-8, to the list.
void secrets_find(GPtrArray *secrets, const char *text);

// Whether a variable of this name with this value is one.
gboolean secrets_is_secret(const char *name, const char *value);
