// Taking home paths, host names, secrets and terminal escapes out of text that will be published.
#pragma once

#include "explain/question.h"

#define PRIVACY_HIDDEN "HIDDEN" // stands for a secret

typedef struct Privacy Privacy;

Privacy *privacy_new(Db *db, Catalog *catalog, const Question *question);
void privacy_free(Privacy *privacy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Privacy, privacy_free)

// `is_code` spares what could as well be an identifier. Secrets that it finds are remembered, and
// hidden in all later texts. The caller frees the result.
char *privacy_apply(Privacy *privacy, const char *text, gboolean is_code);
