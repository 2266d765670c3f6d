// The HTTP server. Probes are code, so it only reads: no request adds or runs anything.
#pragma once

#include "web/request.h"

typedef struct Server Server;

// Answers on threads of its own until freed. `address` is HOST:PORT; port 0 takes a free one.
// `site` must outlive the server.
Server *server_start(const char *address, const Website *site, GError **error);
void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)

const char *server_url(const Server *server);
