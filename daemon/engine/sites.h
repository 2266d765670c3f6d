// Moving a bench from site to site. They take turns, and each has cells and verdicts of its own.
#pragma once

#include "engine/bench.h"

// Goes to the site of that number, if there is one. A pack is made for the first alone.
gboolean sites_visit(Bench *bench, guint number);

// Goes to the site that can add to a verdict with these `held` conditions. If none has its GPU,
// goes to the first and gives FALSE.
gboolean sites_visit_like(Bench *bench, const json_t *held);
