// The answer to one address, which the server sends and an export writes to a file.
#pragma once

#include "base/common.h"

typedef struct {
  unsigned status;
  const char *type;
  char *body; // the caller frees it
} Response;

// Pages load only their own style sheet and badges, and run no script.
#define RESPONSE_POLICY                                                                            \
  "default-src 'none'; style-src 'self'; img-src 'self' data:; form-action 'self'; base-uri "      \
  "'none'"

Response response_json(unsigned status, const json_t *json);

// {"error": message}.
Response response_error(unsigned status, const char *message);
