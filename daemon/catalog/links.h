// Directories of symbolic links to the headers and libraries of installs. A link that is there
// already is kept.
#pragma once

#include "model/components.h"

typedef struct {
  const Component *only;   // or NULL for all
  const GPtrArray *except; // Component; or NULL
} LinkFilter;

// Each file gets a link of its own, so that several directories can be merged.
gboolean links_add_headers(const char *from, const char *to, const LinkFilter *filter,
                           GError **error);
// Also adds the libNAME.so that a linker looks for, which wheels leave out.
gboolean links_add_libraries(const char *from, const char *to, const LinkFilter *filter,
                             GError **error);
// Links `name` in `to` to the real path of `target`, if there is such a file.
gboolean links_add(const char *target, const char *to, const char *name, GError **error);
