// What moving from one version to another does to one verdict's probe.
#pragma once

#include "search/verdict.h"

typedef enum {
  EFFECT_BREAKS,
  EFFECT_FIXES,
  EFFECT_STILL_FAILS,
  EFFECT_UNKNOWN,
  EFFECT_STILL_PASSES,
} Effect;

// Whether a version passes or fails, in any way; OUTCOME_WAITING if that cannot be told. Unless it
// passes, `*reason` is the caller's to free.
Outcome upgrade_outcome(const Verdict *verdict, const char *version, char **reason);

// Any failure counts, not only the target. `*reason` is the caller's to free.
Effect upgrade_effect(const Verdict *verdict, const char *from, const char *to, char **reason);
