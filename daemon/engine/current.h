// Which stored trials still speak of the versions that they name.
#pragma once

#include "catalog/catalog.h"

// Drops the records whose version on `axis` has since been replaced by another build, or was made
// under other settings. Those of a version that is merely no longer here still count.
void current_keep(Catalog *catalog, const char *list, const char *axis, GPtrArray *records);
