// The probes directory as a copy of a git repository: `probes-repository` in the configuration.
#pragma once

#include "base/common.h"
#include "base/home.h"

// Brings the copy up to date, atomically. Gives the commit's name, for the caller to free.
char *probes_checkout_update(const Home *home, GError **error);
