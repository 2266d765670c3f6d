// The shared libraries that a built program must take with it.
#pragma once

#include "build/build_spec.h"

// The paths, each ending in the name it is loaded by, of what `program` needs from its toolkit and
// its other axes, directly or not. Without them it could load another toolkit's.
// `lacking`, if given, gets a library of the toolkit that none of them has, or NULL.
GPtrArray *libraries_needed(const char *program, const BuildSpec *spec, const Component **lacking);

// Whether an object file defines `symbol`.
gboolean libraries_defines(const char *object, const char *symbol);
