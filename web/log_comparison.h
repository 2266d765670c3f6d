// A failing cell's log beside that of the last good version.
#pragma once

#include "model/cell.h"
#include "web/html.h"

// {"good", "bad"}, each {"version", "cell", "lines": [[TEXT, DIFFERS]]}; or null.
json_t *log_comparison_json(Request *request, const Row *row, const Cell *cell);
void log_comparison_draw(Page *page, const json_t *comparison);
