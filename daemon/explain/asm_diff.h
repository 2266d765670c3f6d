// The instructions that one build has and another lacks.
#pragma once

#include "explain/experiment_set.h"

// Fetches a disassembler for `version`'s cubins, if none is here and a source is named. Call it
// before the catalog is read.
void asm_diff_fetch(const Home *home, const char *version, const char *source);

// Adds to the explanation's `diffs` how the two experiments' PTX, or else their cubins, differ.
void asm_diff_compare(ExperimentSet *set, const Experiment *good, const Experiment *bad,
                      gboolean ptx);
