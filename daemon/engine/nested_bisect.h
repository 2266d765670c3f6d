// A bisection that goes on below each boundary: from a nightly to its commits, and from a merge to
// the commits of its branch. Like a bisection, it keeps no state besides its trials.
#pragma once

#include "engine/bisect.h"

// One variant's verdict, and what lies below it.
typedef struct {
  const ProbeVerdict *entry;
  const GPtrArray *unseen; // the versions that were not looked at
  char *within;            // the step that it looks into, in words; NULL at the top
  json_t *subjects;        // commit at a boundary -> the first line of its message
  GPtrArray *followed;     // BisectResult
  GPtrArray *not_followed; // for each boundary that could not be followed, why
} BisectResult;

typedef struct {
  GPtrArray *bisections; // which the findings borrow from
  GPtrArray *findings;   // BisectResult: one for each variant and GPU pool
  guint installs, packed;
} NestedBisection;

// Searches the present GPU pool.
NestedBisection *nested_bisect_run(TrialRunner *runner, const Probe *probe,
                                   const BisectOptions *options, GError **error);

// Adds the axis of `options` to the probe's, and searches every GPU pool.
NestedBisection *nested_bisect_everywhere(TrialRunner *runner, Probe *probe,
                                          const BisectOptions *options, GError **error);
void nested_bisection_free(NestedBisection *nested);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NestedBisection, nested_bisection_free)
