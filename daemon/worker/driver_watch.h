// Sees whether a program looks for the NVIDIA driver, by the dynamic loader's own log. That shows
// each search, whether or not it finds the library, and so works with and without a driver.
#pragma once

#include "base/common.h"

typedef struct DriverWatch DriverWatch;

// Has every process that inherits `env` log its libraries into the empty directory `dir`. Once one
// looks for the driver they are killed, since a program may wait for a GPU for ever.
DriverWatch *driver_watch_start(GPtrArray *env, const char *dir);

// Frees the watch. Says whether `program`, as it was named to start it, and its children did
// without the driver. A static executable leaves no log, and so is taken to need it.
gboolean driver_watch_finish(DriverWatch *watch, const char *program);
