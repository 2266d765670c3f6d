// Taking home paths, host names, secrets and terminal escapes out of text that will be published.
#pragma once

#include "base/home.h"
#include "db/db.h"

#define REDACTED "HIDDEN" // stands for a secret

typedef struct Redaction Redaction;

// For a bug report: it hides the names of machines too, and knows the secrets of the environment.
Redaction *redaction_new(Db *db, const Home *home);
// For results, pages and alerts, which say what machine they are from. It knows the secrets of the
// environment and of every stored probe.
Redaction *redaction_new_for_home(Db *db, const Home *home);
// `name` will stand for that directory.
void redaction_add_place(Redaction *redaction, const char *path, const char *name);
// Takes note of a NAME=value, if it is a secret.
void redaction_add_setting(Redaction *redaction, const char *setting);
void redaction_free(Redaction *redaction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Redaction, redaction_free)

// With `is_code`, a host name that could be an identifier is left alone. Secrets that it finds are
// remembered, and hidden in all later texts. The caller frees the result.
char *redaction_apply(Redaction *redaction, const char *text, gboolean is_code);

// The same for the members of `json`, at any depth, that hold free text.
void redaction_apply_to_json(Redaction *redaction, json_t *json);
