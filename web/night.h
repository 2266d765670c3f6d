// What broke last night, and whether the run happened.
#pragma once

#include "web/html.h"

// {"state", "overdue", "due", "runs", "activity", "news", "earlier"}.
json_t *night_json(Visit *visit);
void night_draw(Page *page, const json_t *night);

// The changes in a member of `object`, as a list. With `dated`, each says when it was seen.
void night_put_changes(Page *page, const json_t *object, const char *key, gboolean dated);

// The live commands in the member `activity`. If there are any, the page refreshes itself.
void night_put_activity(Page *page, const json_t *object, unsigned seconds);
