// Checking that this machine can do the job. It stores no trial.
#pragma once

#include "base/common.h"
#include "base/home.h"

typedef enum {
  HEALTH_OK,
  HEALTH_NOTE,    // some probes cannot be tried
  HEALTH_PROBLEM, // something is broken
} Health;

typedef struct {
  Health health;
  const char *topic;
  char *text; // with what to do about it, unless all is well
} Diagnosis;

GPtrArray *doctor_examine(const Home *home, const char *probes_dir);
