// What each address answers. Everything here only reads.
#pragma once

#include "base/home.h"

typedef struct {
  const Home *home;
  const char *probes_dir;
} Website;

typedef struct {
  unsigned status;
  const char *type;
  char *body; // the caller frees it
} Response;

typedef struct Request Request;

// Pages load only their own style sheet and badges, and run no script.
#define ROUTES_POLICY                                                                              \
  "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; base-uri "      \
  "'none'"

// `path` is decoded, and so is `params`, the query's names and values.
Response routes_answer(Request *request, const char *path, GHashTable *params);

// An error as JSON.
Response routes_refuse(unsigned status, const char *message);
