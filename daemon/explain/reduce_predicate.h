// Whether smaller versions of a probe's code still pass and fail where it does.
#pragma once

#include "explain/question.h"

typedef struct ReducePredicate ReducePredicate;

// Tries `code` itself, to learn the failure. `header` goes before every candidate. Candidates'
// trials and compiles are thrown away.
ReducePredicate *reduce_predicate_new(TrialRunner *runner, const Question *question,
                                      const char *header, const char *code, GError **error);
void reduce_predicate_free(ReducePredicate *predicate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReducePredicate, reduce_predicate_free)

// Tries the texts together, and sets each of `kept`.
gboolean reduce_predicate_try(ReducePredicate *predicate, const GPtrArray *codes, gboolean *kept,
                              GError **error);
