// What monitors read. `entries` and `problems` are verdict_query_all()'s.
#pragma once

#include "web/routes.h"

// /healthz. It reads no verdict, so it is always cheap.
Response monitor_health(const Website *site);

// /metrics, in Prometheus's text format.
Response monitor_metrics(const Website *site, const GPtrArray *entries, const GPtrArray *problems);

// /badge.svg for a NULL `pick`; else /probes/PICK/badge.svg, where PICK is NAME[:VARIANT].
Response monitor_badge(const GPtrArray *entries, const GPtrArray *problems, const char *pick);

// The badge of a probe that cannot be loaded.
Response monitor_malformed_badge(const char *pick);
