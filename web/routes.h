// What each address answers. Everything here only reads.
#pragma once

#include "web/request.h"
#include "web/response.h"

// `path` is decoded, and so is `params`, the query's names and values.
Response routes_answer(Request *request, const char *path, GHashTable *params);
