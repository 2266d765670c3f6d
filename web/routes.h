// What each address answers. Everything here only reads.
#pragma once

#include "base/home.h"

typedef struct {
  const Home *home;
  const char *probes_dir;
} Site;

typedef struct {
  unsigned status;
  const char *type;
  char *body; // the caller frees it
} Response;

// `path` is decoded; `axis` is the query parameter of that name, or NULL.
Response routes_answer(const Site *site, const char *path, const char *axis);

// An error as JSON.
Response routes_refuse(unsigned status, const char *message);
