// One reader's use of the site: a request, or a whole export. Nothing outlives it, so an idle
// server holds no results.
#pragma once

#include "engine/board.h"
#include "web/routes.h"

struct Visit {
  const Website *site;
  Db *db;                        // once visit_open() has succeeded
  GPtrArray *entries, *problems; // once visit_board() has
  GPtrArray *links;              // in an export, gets each address that is linked to; else NULL

  // Of the address that is being answered:
  const char *path;
  GHashTable *params;
  char **names;       // the parts of the path that vary
  unsigned refusal;   // the status, when the fault is the address's
  gboolean malformed; // the address names a probe that cannot be loaded
};

void visit_clear(Visit *visit);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

gboolean visit_open(Visit *visit, GError **error);
gboolean visit_board(Visit *visit, GError **error);

// A parameter of the query, or "".
const char *visit_param(const Visit *visit, const char *name);

// The entries of the probe that the address names, as it is written or else as it was last asked
// about. `axis` may be NULL.
GPtrArray *visit_probe_as(Visit *visit, const char *axis, gboolean as_written, GError **error);

// Those as it is written, and then any others of the last question.
GPtrArray *visit_probe(Visit *visit, const char *axis, GError **error);
