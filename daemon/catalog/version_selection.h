// Versions as people ask for them: 12.4, 12.4.1, 12.4.127, 12.2..13.0, 12.6.., latest, all, or a
// date such as 2027-01-31.
#pragma once

#include "base/common.h"

// Those of `versions` (in order) that `typed` asks for; commas and spaces separate requests.
// A prefix means its newest version, and a range all in it. A request that matches nothing is an
// error, which describes `versions` as being `where` ("installed", "offered by conda").
GPtrArray *selection_resolve(const char *list, const GPtrArray *versions, const char *typed,
                             const char *where, GError **error);

// Gives the version that a word stands for. NULL without an error leaves the word as it is.
typedef char *(*SelectionWord)(const char *word, gpointer data, GError **error);

// `typed` with each version, or end of a range, passed through `resolve`. The caller frees it.
char *selection_rewrite(const char *typed, SelectionWord resolve, gpointer data, GError **error);
