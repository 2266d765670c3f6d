// What broke last night, and whether the run happened.
#pragma once

#include "web/html.h"

// {"state", "overdue", "due", "runs", "activity", "news", "earlier"}.
json_t *last_run_json(Request *request);
void last_run_draw(Page *page, const json_t *night, const json_t *open);

// The changes in a member of `object`, as a list. With `dated`, each says when it was seen.
void last_run_put_changes(Page *page, const json_t *object, const char *key, gboolean dated);

// The live commands in the member `activity`. If there are any, the page refreshes itself.
void last_run_put_activity(Page *page, const json_t *object, unsigned seconds);
