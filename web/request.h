// One HTTP request, or one whole export. Nothing outlives it, so a server that is not being asked
// keeps no results in memory.
#pragma once

#include "results/redaction.h"
#include "results/verdict_query.h"

typedef struct {
  const Home *home;
  const char *probes_dir;
} Website;

typedef struct {
  const Website *site;
  Db *db;                         // once request_open() has succeeded
  GPtrArray *verdicts, *problems; // once request_verdicts() has
  GPtrArray *known;               // once request_known() has
  GPtrArray *links;               // an export collects the linked addresses here; else NULL
  Redaction *redaction;           // likewise only for an export

  // Of the address that is being answered:
  const char *path;
  GHashTable *params;
  char **names;       // the parts of the path that vary
  unsigned refusal;   // the HTTP status to give if it cannot be answered
  gboolean malformed; // the address names a probe that cannot be loaded
} Request;

void request_clear(Request *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

gboolean request_open(Request *request, GError **error);

// Opens the database if need be, and reads the verdicts of all probes, once.
gboolean request_verdicts(Request *request, GError **error);

// The published verdicts (see explain/known.h), read once.
const GPtrArray *request_known(Request *request, GError **error);

// Hides the secrets in what an export is about to write.
void request_redact(const Request *request, json_t *json);

// A parameter of the query, or "".
const char *request_param(const Request *request, const char *name);

// The ProbeVerdicts of a probe, as it is written or else as it was last asked about. `axis` may be
// NULL.
GPtrArray *request_probe_as(Request *request, const char *name, const char *axis,
                            gboolean as_written, GError **error);

// Those of the probe in the address as it is written, and then any others of the last question.
GPtrArray *request_probe(Request *request, const char *axis, GError **error);
