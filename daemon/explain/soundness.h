// Signs that the probe itself is at fault. Their absence proves nothing.
#pragma once

#include "explain/inquest.h"

enum { SOUNDNESS_TOOLS = 4 };

typedef struct {
  Experiment *debug; // the good side under -G; any of these may be NULL
  Experiment *sanitized[SOUNDNESS_TOOLS];
} Soundness;

Soundness soundness_begin(Inquest *inquest);

// Makes its claims, and says whether the probe probably relies on undefined behaviour.
gboolean soundness_conclude(Inquest *inquest, const Soundness *soundness);
