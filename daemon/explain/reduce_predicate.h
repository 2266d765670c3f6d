// Whether smaller versions of a probe still pass and fail where it does. A candidate is a list of
// CopiedFiles, the main source first.
#pragma once

#include "explain/question.h"
#include "probe/probe_copy.h"

typedef struct ReducePredicate ReducePredicate;

// Tries `files` themselves, to learn the failure. `header` goes before every main source.
// Candidates' trials and compiles are thrown away.
ReducePredicate *reduce_predicate_new(TrialRunner *runner, const Question *question,
                                      const char *header, const GPtrArray *files, GError **error);
void reduce_predicate_free(ReducePredicate *predicate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReducePredicate, reduce_predicate_free)

// Tries the candidates together, and sets each of `kept`.
gboolean reduce_predicate_try(ReducePredicate *predicate, const GPtrArray *candidates,
                              gboolean *kept, GError **error);

// Writes a candidate as a probe at `path`: a folder, or only its main source. `there` is what has
// been written there before, or NULL.
gboolean reduce_predicate_write(const Probe *probe, const char *header, const GPtrArray *files,
                                const GPtrArray *there, const char *path, gboolean is_folder,
                                GError **error);
