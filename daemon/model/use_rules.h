// Proof of use: a trial speaks for a version only if it used that version's files, and no other
// toolkit's in their place.
#pragma once

#include "model/tree_notes.h"
#include "model/uses.h"

// Makes a concluded trial a skip where that does not hold, and lists in it what it used.
// `notes` are those of the job's tree, and are brought up to date; or NULL. `work` is the trial's
// temporary directory.
void use_rules_apply(Trial *trial, const Job *job, const Uses *uses, TreeNotes *notes,
                     const char *work);
