// A verdict's cells across versions: the part that the front page and a probe's page share.
#pragma once

#include "results/matrix.h"
#include "web/html.h"

// A cell for each of `versions`, or null where the verdict has none:
// {"id", "version", "mark", "first_bad", "in_window", "reason"}.
json_t *grid_cells(const ProbeVerdict *item, const GPtrArray *versions);

// Opens a table and writes its header, up to the last of the member `versions` of `table`. With an
// `axis`, they link to their pages.
void grid_open(Page *page, const json_t *table, const char *corner, const char *axis);

// The member `cells` of `row`. Unless `focusable`, the Tab key skips them.
void grid_put_cells(Page *page, const json_t *row, gboolean focusable);

void grid_put_legend(Page *page);

// The mark for {OUTCOME: COUNT}, and those counts in words.
const Mark *grid_mark_of(const json_t *counts);
const char *grid_counts(Page *page, const json_t *counts);
