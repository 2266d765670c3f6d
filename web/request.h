// One reader's use of the site: a request, or a whole export. Nothing outlives it, so an idle
// server holds no results.
#pragma once

#include "results/verdict_query.h"
#include "web/routes.h"

struct Request {
  const Website *site;
  Db *db;                        // once request_open() has succeeded
  GPtrArray *entries, *problems; // once request_verdicts() has
  GPtrArray *links;              // in an export, gets each address that is linked to; else NULL

  // Of the address that is being answered:
  const char *path;
  GHashTable *params;
  char **names;       // the parts of the path that vary
  unsigned refusal;   // the status, when the fault is the address's
  gboolean malformed; // the address names a probe that cannot be loaded
};

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

gboolean request_open(Request *request, GError **error);
gboolean request_verdicts(Request *request, GError **error);

// A parameter of the query, or "".
const char *request_param(const Request *request, const char *name);

// The entries of the probe that the address names, as it is written or else as it was last asked
// about. `axis` may be NULL.
GPtrArray *request_probe_as(Request *request, const char *axis, gboolean as_written,
                            GError **error);

// Those as it is written, and then any others of the last question.
GPtrArray *request_probe(Request *request, const char *axis, GError **error);
