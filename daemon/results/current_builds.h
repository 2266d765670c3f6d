// Which stored trials still speak of the versions that they name.
#pragma once

#include "catalog/catalog.h"

// What the versions of one list stand for now. It borrows from the catalog.
typedef struct CurrentBuilds CurrentBuilds;
CurrentBuilds *current_builds_new(Catalog *catalog, const char *list);
void current_builds_free(CurrentBuilds *current);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CurrentBuilds, current_builds_free)

// Drops the cells whose version on `axis` has since been replaced by another build, or was made
// under other settings. Those of a version that is merely no longer here still count.
void current_builds_filter(const CurrentBuilds *current, const char *axis, GPtrArray *cell_counts);
