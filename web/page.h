// The matrix page.
#pragma once

#include <glib.h>

// `entries` are Entry; `problems` are messages about malformed probes. The caller frees the HTML.
char *page_matrix(const GPtrArray *entries, const GPtrArray *problems);
