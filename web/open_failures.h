// The top of the front page: the failures that are open, and the machines that report here.
#pragma once

#include "web/html.h"

// {"unacked": [FAILURE], "acked": [FAILURE], "machines": [{"machine", "at", "late"}]}
json_t *open_failures_json(Request *request);
void open_failures_draw(Page *page, const json_t *open);

// Who is looking at a failure; nothing if `ack` is null.
void open_failures_put_ack(Page *page, const json_t *ack);
