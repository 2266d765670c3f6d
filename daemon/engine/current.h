// Which stored trials still speak of the versions that they name.
#pragma once

#include "catalog/catalog.h"

// What the versions of one list stand for now. It borrows from the catalog.
typedef struct Current Current;
Current *current_new(Catalog *catalog, const char *list);
void current_free(Current *current);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Current, current_free)

// Drops the records whose version on `axis` has since been replaced by another build, or was made
// under other settings. Those of a version that is merely no longer here still count.
void current_filter(const Current *current, const char *axis, GPtrArray *records);

// The same, for one row.
void current_keep(Catalog *catalog, const char *list, const char *axis, GPtrArray *records);
