// Addresses are relative to the front page, encoded and with no leading slash:
// "probes/a%20b?axis=driver". An export has a file for each. The caller frees each result.
#pragma once

#include "base/common.h"

// Fills each %s of `pattern` with an encoded name.
char *address_of(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

// Adds NAME=VALUE to an address's query, unless the value is empty.
void address_add(GString *address, const char *name, const char *value);

// The path of an address's file below an export's directory.
char *address_file(const char *address);
