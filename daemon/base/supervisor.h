// The supervisor: a small process between us and each child. It enforces the caps, adopts every
// descendant, and kills them all when the child ends or when we go away, however we go.
#pragma once

#include "base/child_spec.h"

// Written once to descriptor 3, when no descendant is left.
typedef struct {
  ChildEnd end;
  int code;
  double seconds, cpu_seconds;
} SupervisorReport;

// Fills in the arguments and environment of a supervisor for `spec`.
void supervisor_command(const ChildSpec *spec, const char *worker, GPtrArray *argv, GPtrArray *env);

// The supervisor itself; `args` are those after the word "keep".
int supervisor_main(char **args);
