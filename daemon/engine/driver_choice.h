// Which drivers a plan tries. In a list of choices, NULL stands for the system's.
#pragma once

#include "catalog/catalog.h"
#include "model/machine.h"

// The system's driver and the installed compat drivers by version, or those that `typed` (if any)
// asks for. A pack carries no driver, so with `packing` a choice that may include a compat driver
// is an error.
GPtrArray *driver_choices(Catalog *catalog, const Machine *system, const char *typed,
                          gboolean packing, GError **error);
GPtrArray *driver_only_system(void);

// The one to use while another axis varies: the system's if it is a choice, else the newest.
Install *driver_fixed(const GPtrArray *choices);

// Sets the error that says that a pack carries no driver, and returns FALSE.
gboolean driver_refuse_pack(GError **error);
