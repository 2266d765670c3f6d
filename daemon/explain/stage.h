// Which step of a compile fails.
#pragma once

#include "explain/inquest.h"

// Adds the experiment that tells, or gives NULL if none is needed.
Experiment *stage_begin(Inquest *inquest);

// Claims the step, and gives its name: "options", "preprocessor", "cudafe++", "cicc",
// "host-compiler", "nvrtc", "ptxas", "fatbinary", "nvlink" or "linker". NULL when it is not known.
const char *stage_conclude(Inquest *inquest, Experiment *experiment);

// The step as a sentence names it.
const char *stage_words(const char *stage);

// Whether that step only packs or links what ptxas has made.
gboolean stage_is_after_ptxas(const char *stage);

// Whether that step sees nothing that ptxas or the libraries provide.
gboolean stage_is_early(const char *stage);
