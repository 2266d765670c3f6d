// What the passes of one reduction share. A candidate is a list of CopiedFiles, the main source
// first.
#pragma once

#include "explain/reduce_predicate.h"

typedef struct {
  ReducePredicate *predicate;
  const Probe *probe;
  const char *scratch;
  guint threads;
  gint64 deadline;    // by the monotonic clock; 0 for none
  GPtrArray *best;    // always saved at `path`
  const char *header; // the directives of its main source
  const char *path;
  gboolean is_folder;
  guint candidates, steps; // how many were tried, and adopted
  GError *error;
} Reducer;

// FALSE after an error, a request to stop, or the deadline.
gboolean reducer_is_going(const Reducer *reducer);
// A new list of the best files, for a pass to change.
GPtrArray *reducer_copy_best(const Reducer *reducer);
void reducer_set_text(GPtrArray *files, guint index, const char *text);
// Tries the candidates together. The caller frees the array that says which still show the failure.
gboolean *reducer_try(Reducer *reducer, const GPtrArray *candidates);
void reducer_adopt(Reducer *reducer, GPtrArray *files);
// Adopts the first that still shows the failure, and says whether there is one.
gboolean reducer_try_in_turn(Reducer *reducer, const GPtrArray *candidates);
// The text of a file that may be reduced as code, or NULL. The caller frees it.
char *reducer_code(const GPtrArray *files, guint index);
guint reducer_lines(const Reducer *reducer);
