// What `isolate` found out about one failure. Its JSON, which docs/isolate.md describes, is both
// printed and stored. An isolation owns its members.
#pragma once

#include "model/explanation.h"

typedef struct {
  char *name, *list, *good, *bad; // what was asked
  char *arch;                     // the target of the GPU that it ran on, or ""
  char *at;                       // ISO 8601
  GPtrArray *files, *kernels;     // the guilty ones
  GPtrArray *findings;            // sentences, each of which experiments have shown
  char *workaround;               // or NULL
  char *probe;                    // the path of the probe that stands alone, or NULL
  char *stopped;                  // why there is no such probe, or NULL
  Culprit component;              // that `explain` blames for that probe
  gboolean undefined_behaviour;
  guint runs; // of the user's test
} Isolation;

Isolation *isolation_new(void);
void isolation_free(Isolation *isolation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Isolation, isolation_free)

json_t *isolation_to_json(const Isolation *isolation);
Isolation *isolation_from_json(const json_t *json);
