// Which of its flags the failure needs, which setting avoids it, and whether the driver matters.
#pragma once

#include "explain/inquest.h"

typedef struct Tweaks Tweaks;

// `early` says that the failure comes before ptxas.
Tweaks *tweaks_begin(Inquest *inquest, gboolean early);
void tweaks_free(Tweaks *tweaks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tweaks, tweaks_free)

// Makes its claims, and fills the explanation's `flags` and `workarounds`. Says whether the bad
// side passes under another driver.
gboolean tweaks_conclude(Inquest *inquest, const Tweaks *tweaks);
