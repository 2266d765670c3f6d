// One comparison from `probe.requires`, such as sm>=90 or toolkit<13.
#pragma once

#include "base/common.h"

// A driver that does not tell its version is named by its CUDA level, as in cuda-12.8.
#define DRIVER_LEVEL_PREFIX "cuda-"

typedef struct {
  char *subject; // "sm" or an axis
  char *relation;
  char *bound;
} Requirement;

// NULL when the text is not a comparison.
Requirement *requirement_parse(const char *text);
void requirement_free(Requirement *requirement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Requirement, requirement_free)

// Whether it is about the GPU or its driver, and so can only be checked where the probe runs.
gboolean requirement_is_of_machine(const Requirement *requirement);
gboolean requirement_holds(const Requirement *requirement, const char *value);

// As it would be written in a probe. The caller frees it.
char *requirement_text(const Requirement *requirement);
