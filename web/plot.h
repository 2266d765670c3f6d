// Plots of a verdict's measurements across versions, as inline SVG.
#pragma once

#include "web/html.h"

// One for each metric that the verdict's `cells` have in their `means`, and the same as a table.
void plot_put_all(Page *page, const json_t *verdict);
