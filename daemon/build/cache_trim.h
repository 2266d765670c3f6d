// Keeping the compile cache within `cache-mib`.
#pragma once

#include "base/common.h"
#include "base/home.h"

// Notes that it has grown by so many bytes. If it is too large and no other command is at work,
// removes what was used least recently.
void cache_trim(const Home *home, gint64 growth);
