// The addresses that monitoring tools read.
#pragma once

#include "web/request.h"
#include "web/response.h"

// /healthz. It reads no verdict, so it is always cheap.
Response monitor_health(Request *request);

// /metrics, in Prometheus's text format.
Response monitor_metrics(Request *request);

// /probes/PICK/badge.svg, where PICK is NAME[:VARIANT]; or /badge.svg, of all probes, for "".
Response monitor_badge(Request *request, const char *pick);
