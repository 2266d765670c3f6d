// The daemon: the server, and a loop that starts runs, watches the probes and sends alerts.
#pragma once

#include "base/common.h"
#include "base/home.h"

typedef struct {
  const char *listen, *probes; // from the command line, or NULL
  gboolean runs;
  void (*announce)(const char *url); // called once it is serving
} ServiceOptions;

// Returns when a stop is requested. SIGHUP reads the configuration again.
gboolean service_run(const ServiceOptions *options, GError **error);
