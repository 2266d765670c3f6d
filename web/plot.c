#include "web/plot.h"

#include <math.h>

enum { WIDTH = 360, HEIGHT = 150, LEFT = 44, RIGHT = 350, TOP = 12, BOTTOM = 126 };

typedef struct {
  const char *name, *heading;
} Metric;

static const Metric metrics[] = {
    {"ratio", "Ratio to the baseline"}, {"metric", "Captured metric"},
    {"registers", "Registers"},         {"compile-seconds", "Compile time (s)"},
    {"kernel-ms", "Kernel time (ms)"},  {NULL, NULL}};

static const json_t *value_of(const json_t *cell, const Metric *metric) {
  return json_object_get(json_object_get(cell, "means"), metric->name);
}

// A round number at or above every value, or 0 when there is nothing to plot.
static double ceiling_of(const json_t *verdict, const Metric *metric) {
  double most = 0;
  FOR_JSON (cell, verdict, "cells")
    most = fmax(most, json_number_value(value_of(cell, metric)));
  const double step = most > 0 ? 2 * pow(10, floor(log10(most / 2))) : 1;
  return ceil(most / step) * step;
}

// Coordinates are whole, so that no locale's decimal comma can get into them.
static int x_of(const json_t *verdict, size_t index) {
  return LEFT +
         (int)(((double)index + 0.5) * (RIGHT - LEFT) / (double)json_get_length(verdict, "cells"));
}

static int y_of(double value, double ceiling) {
  return BOTTOM - (int)lround(fmax(value, 0) / ceiling * (BOTTOM - TOP));
}

// The scale starts at zero, so that noise looks as small as it is.
static void put_frame(Page *page, const json_t *verdict, double ceiling) {
  FOR_JSON (cell, verdict, "cells") {
    const int count = (int)json_get_length(verdict, "cells"), at = (int)cell_index;
    const int from = (RIGHT - LEFT) * at / count, to = (RIGHT - LEFT) * (at + 1) / count;
    if (json_get_flag(cell, "in_window"))
      put(page, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", LEFT + from, TOP, to - from,
          BOTTOM - TOP);
    if (at == 0 || at == count - 1)
      put(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>", at ? RIGHT : LEFT,
          HEIGHT - 6, at ? "end" : "start", json_get_text(cell, "version"));
  }
  for (int i = 0; i <= 2; i++) {
    const int y = y_of(i, 2);
    put(page,
        "<path class=\"rule\" d=\"M%d %dH%d\"/><text x=\"%d\" y=\"%d\" "
        "text-anchor=\"end\">%g</text>",
        LEFT, y, RIGHT, LEFT - 6, y + 4, ceiling * i / 2);
  }
}

static void put_plot(Page *page, const json_t *verdict, const Metric *metric, double ceiling) {
  put(page,
      "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
      "aria-label=\"%s by version; the table below has the values\">",
      metric->heading, WIDTH, HEIGHT, metric->heading);
  put_frame(page, verdict, ceiling);
  put(page, "<path class=\"line\" d=\"");
  gboolean joined = FALSE;
  FOR_JSON (cell, verdict, "cells") {
    const json_t *value = value_of(cell, metric);
    if (value)
      put(page, "%s%d %d", joined ? "L" : "M", x_of(verdict, cell_index),
          y_of(json_number_value(value), ceiling));
    joined = value != NULL;
  }
  put(page, "\"/>");
  FOR_JSON (cell, verdict, "cells") {
    const double value = json_number_value(value_of(cell, metric));
    if (value_of(cell, metric))
      put(page, "<circle cx=\"%d\" cy=\"%d\" r=\"2.5\"><title>%s: %.4g</title></circle>",
          x_of(verdict, cell_index), y_of(value, ceiling), json_get_text(cell, "version"), value);
  }
  put(page, "</svg></figure>\n");
}

static void put_values(Page *page, const json_t *verdict) {
  put(page, "<details><summary>The values as a table</summary><table class=\"values\"><thead><tr>"
            "<th scope=\"col\">Version</th>");
  for (const Metric *metric = metrics; metric->name; metric++)
    put(page, "<th scope=\"col\">%s</th>", metric->heading);
  put(page, "</tr></thead><tbody>");
  FOR_JSON (cell, verdict, "cells") {
    put(page, "<tr><th scope=\"row\">%s</th>", json_get_text(cell, "version"));
    for (const Metric *metric = metrics; metric->name; metric++) {
      if (value_of(cell, metric))
        put(page, "<td>%.4g</td>", json_number_value(value_of(cell, metric)));
      else
        put(page, "<td></td>");
    }
    put(page, "</tr>");
  }
  put(page, "</tbody></table></details>\n");
}

void plot_put_all(Page *page, const json_t *verdict) {
  gboolean any = FALSE;
  for (const Metric *metric = metrics; metric->name; metric++) {
    const double ceiling = ceiling_of(verdict, metric);
    if (ceiling <= 0)
      continue;
    if (!any)
      put(page, "<h3>Measurements <small>means; bad windows are shaded</small></h3>"
                "<div class=\"plots\">");
    any = TRUE;
    put_plot(page, verdict, metric, ceiling);
  }
  if (!any)
    return;
  put(page, "</div>");
  put_values(page, verdict);
}
