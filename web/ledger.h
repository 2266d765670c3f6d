// A directory in which we touch only what we wrote. A hidden file lists each such file with its
// digest, so that one which is someone else's, or was edited, is never replaced or removed.
#pragma once

#include <glib.h>

typedef struct Ledger Ledger;

// The directory must be new, hold only hidden files, or have a ledger already.
Ledger *ledger_open(const char *dir, GError **error);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

// `name` is relative to the directory.
gboolean ledger_write(Ledger *ledger, const char *name, const char *text, GError **error);

// Removes our files that were not written this time.
gboolean ledger_finish(Ledger *ledger, GError **error);
