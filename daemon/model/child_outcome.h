// What the way a child ended means for a trial, for compilers and programs alike.
#pragma once

#include "base/child.h"
#include "model/trial.h"

// Concludes `trial` and returns TRUE, unless the child simply exited and the machine looks sound.
// `failed_before` says that this is the second attempt, made with nothing else running.
// Only a child that `is_probe`, and not a compiler or a kernel process, may have killed itself.
gboolean child_outcome_judge(Trial *trial, const ChildResult *result, gboolean failed_before,
                             gboolean is_probe);
