// Whether smaller versions of a probe's code still pass and fail where it does.
#pragma once

#include "explain/question.h"

typedef struct Sieve Sieve;

// Tries `code` itself, to learn the failure. `header` goes before every candidate. Candidates'
// trials and compiles are thrown away.
Sieve *sieve_new(Bench *bench, const Question *question, const char *header, const char *code,
                 GError **error);
void sieve_free(Sieve *sieve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sieve, sieve_free)

// Tries the texts together, and sets each of `kept`.
gboolean sieve_try(Sieve *sieve, const GPtrArray *codes, gboolean *kept, GError **error);
