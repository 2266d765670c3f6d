#include "base/list.h"
#include "search/explanation_text.h"
#include "web/views.h"

static void put_diff(Page *page, const json_t *diff) {
  put(page, "<h3>%s</h3>", page_keep(page, explanation_text_diff(diff)));
  g_autoptr(GPtrArray) lines = json_get_list(diff, "lines");
  if (lines->len)
    put(page, "<pre tabindex=\"0\">%s</pre>", page_keep(page, list_join(lines, "\n")));
  put(page, "<p class=\"quiet\">%s</p>", json_get_text(diff, "note"));
}

static void put_experiment(Page *page, const json_t *experiment) {
  const gint64 cell = json_get_integer(experiment, "cell");
  g_autofree char *address = g_strdup_printf("cells/%" G_GINT64_FORMAT, cell);
  if (cell)
    put(page, "<li><a href=\"%s\">%s</a>", page_href(page, address),
        json_get_text(experiment, "description"));
  else
    put(page, "<li>%s", json_get_text(experiment, "description"));
  put(page, ": %s</li>", page_keep(page, explanation_text_outcome(experiment)));
}

void explanation_draw(Page *page, const json_t *explanation) {
  put(page, "<section class=\"card\"><h2 class=\"sentence\">");
  put_status(page, json_get_text(explanation, "component"));
  put(page, " %s</h2><p class=\"quiet\">", json_get_text(explanation, "summary"));
  put(page, "%s: %s. Explained ", page_label(page, explanation),
      page_keep(page, explanation_text_question(explanation)));
  put_time(page, explanation, "at");
  put(page, ".</p><ul class=\"details\">");
  g_autoptr(GPtrArray) claims = explanation_text_claims(explanation);
  FOR_EACH (char, claim, claims)
    put(page, "<li>%s</li>", claim);
  put(page, "</ul>");
  FOR_JSON(diff, explanation, "diffs")
  put_diff(page, diff);
  put(page, "<h3>Experiments</h3><ol>");
  FOR_JSON(experiment, explanation, "experiments")
  put_experiment(page, experiment);
  put(page, "</ol></section>\n");
}
