#include "search/explanation_text.h"
#include "web/views.h"

static void put_diff(Page *page, const CodeDiff *diff) {
  put(page, "<h3>%s</h3>", page_keep(page, explanation_text_diff(diff)));
  if (diff->lines->len)
    put(page, "<pre tabindex=\"0\">%s</pre>", page_keep(page, list_join(diff->lines, "\n")));
  put(page, "<p class=\"quiet\">%s</p>", diff->note ? diff->note : "");
}

static void put_experiment(Page *page, const ExperimentSummary *experiment) {
  if (experiment->cell)
    put(page, "<li><a href=\"%s\">%s</a>", page_cell_href(page, experiment->cell),
        experiment->description);
  else
    put(page, "<li>%s", experiment->description);
  put(page, ": %s</li>", page_keep(page, explanation_text_outcome(experiment)));
}

void explanation_draw(Page *page, const json_t *json) {
  g_autoptr(Explanation) explanation = explanation_from_json(json);
  put(page, "<section class=\"card\"><h2 class=\"sentence\">");
  put_status(page, culprit_names[explanation->component]);
  put(page, " %s</h2><p class=\"quiet\">", explanation->summary);
  put(page, "%s: %s. Explained ", page_name(page, explanation->probe, explanation->variant),
      page_keep(page, explanation_text_question(explanation)));
  put_time(page, explanation->at);
  put(page, ".</p><ul class=\"details\">");
  g_autoptr(GPtrArray) claims = explanation_text_claims(explanation);
  FOR_EACH (char, claim, claims)
    put(page, "<li>%s</li>", claim);
  put(page, "</ul>");
  FOR_EACH (CodeDiff, diff, explanation->diffs)
    put_diff(page, diff);
  put(page, "<h3>Experiments</h3><ol>");
  FOR_EACH (ExperimentSummary, experiment, explanation->experiments)
    put_experiment(page, experiment);
  put(page, "</ol></section>\n");
}
