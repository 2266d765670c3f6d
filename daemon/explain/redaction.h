// Taking home paths, host names, secrets and terminal escapes out of text that will be published.
#pragma once

#include "explain/question.h"

#define REDACTED "HIDDEN" // stands for a secret

typedef struct Redaction Redaction;

Redaction *redaction_new(Db *db, Catalog *catalog, const Question *question);
void redaction_free(Redaction *redaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redaction, redaction_free)

// With `is_code`, a host name that could be an identifier is left alone. Secrets that it finds are
// remembered, and hidden in all later texts. The caller frees the result.
char *redaction_apply(Redaction *redaction, const char *text, gboolean is_code);
