#include "web/grid.h"
#include "web/last_run.h"
#include "web/open_failures.h"
#include "web/plot.h"
#include "web/views.h"

enum { REFRESH_SECONDS = 5 };

static int newest_first(const char *a, const char *b) { return strcmp(b, a); }

static GPtrArray *days_of(const json_t *verdict) {
  GPtrArray *days = list_new();
  FOR_JSON (cell, verdict, "cells") {
    FOR_MEMBER (day, unused, json_object_get(cell, "days"))
      list_add_once(days, day);
  }
  list_sort(days, newest_first);
  return days;
}

static void put_day(Page *page, const json_t *verdict, const char *day) {
  put(page, "<tr class=\"night\"><th scope=\"row\">%s</th>", day);
  FOR_JSON (cell, verdict, "cells") {
    const json_t *counts = json_object_get(json_object_get(cell, "days"), day);
    if (counts)
      put(page, "<td><span class=\"%s\" title=\"%s\">%s</span></td>", grid_mark_of(counts)->name,
          grid_counts(page, counts), grid_mark_of(counts)->symbol);
    else
      put(page, "<td></td>");
  }
  put(page, "</tr>\n");
}

static void put_nights(Page *page, const json_t *verdict) {
  g_autoptr(json_t) table = json_pack("{s[]}", "versions");
  FOR_JSON (cell, verdict, "cells")
    json_array_append(json_object_get(table, "versions"), json_object_get(cell, "version"));
  put(page, "<h3>By version and night</h3>");
  grid_open(page, table, json_get_text(verdict, "list"), NULL);
  put(page, "</tr></thead><tbody><tr><th scope=\"row\">All trials</th>");
  grid_put_cells(page, verdict, TRUE);
  put(page, "</tr>\n");
  g_autoptr(GPtrArray) days = days_of(verdict);
  FOR_EACH (char, day, days)
    put_day(page, verdict, day);
  put(page, "</tbody></table></div><p class=\"quiet\">A mark in the top row opens its log. A night "
            "is blank where nothing had to run again, such as a cached compile.</p>\n");
}

static void put_sentence(Page *page, const json_t *verdict) {
  put_status(page, json_get_text(verdict, "status"));
  if (!json_says(verdict, "variant", "default"))
    put_members(page, verdict, " <code>{variant}</code>");
  put_members(page, verdict, " {list}: {summary}");
}

static void put_verdict(Page *page, const json_t *verdict, size_t number) {
  put(page, "<section class=\"card\" id=\"verdict-%zu\"><h2 class=\"sentence\">", number);
  put_sentence(page, verdict);
  put(page, "</h2><p class=\"quiet\">%s</p>", json_get_text(verdict, "conditions"));
  if (*json_get_text(verdict, "note"))
    put(page, "<p class=\"problem\">%s</p>", json_get_text(verdict, "note"));
  open_failures_put_ack(page, json_object_get(verdict, "ack"));
  put_lines(page, "details", verdict, "details");
  if (json_get_length(verdict, "cells")) {
    put_nights(page, verdict);
    plot_put_all(page, verdict);
  }
  put(page, "</section>\n");
}

static void put_contents(Page *page, const json_t *view) {
  put(page, "<ul class=\"changes\">");
  FOR_JSON (verdict, view, "verdicts") {
    put(page, "<li><a href=\"#verdict-%zu\">", verdict_index + 1);
    put_sentence(page, verdict);
    put(page, "</a> <small>%s</small></li>", json_get_text(verdict, "conditions"));
  }
  put(page, "</ul>\n");
}

static void put_source(Page *page, const json_t *view) {
  put(page, "<h2 id=\"source\">Source <small>%s</small></h2><pre class=\"source\" tabindex=\"0\">",
      json_get_text(view, "path"));
  g_autofree char *source = g_strchomp(g_strdup(json_get_text(view, "source")));
  g_auto(GStrv) lines = g_strsplit(source, "\n", -1);
  for (char **line = lines; *line; line++)
    put(page, "<span>%s</span>\n", *line);
  put(page, "</pre>\n");
}

static void put_heading(Page *page, const json_t *view) {
  put_members(page, view, "<h1>{probe}</h1><p class=\"lead\">{title}</p><p class=\"links\">");
  if (text_matches("(?i)\\Ahttps?://", json_get_text(view, "link")))
    put_members(page, view, "<a href=\"{link}\" rel=\"noreferrer\">{link}</a>");
  put(page, "<a href=\"#source\">Source</a><a href=\"%s\">Badge</a>",
      HREF(page, "probes/%s/badge.svg", page->title));
  if (json_get_flag(view, "has_report"))
    put(page, "<a href=\"%s\">Bug report</a>", HREF(page, "probes/%s/report.md", page->title));
  FOR_JSON (tag, view, "tags")
    put(page, "<a href=\"%s#matrix\">#%s</a>", HREF(page, "?tag=%s", json_string_value(tag)),
        json_string_value(tag));
  put(page, "</p>\n");
  if (*json_get_text(view, "workaround"))
    put_members(page, view, "<p>Workaround: {workaround}</p>");
  gboolean fails = FALSE;
  FOR_JSON (verdict, view, "verdicts")
    fails |= json_get_length(verdict, "windows") > 0;
  if (fails && !json_get_flag(view, "has_report"))
    put_members(page, view,
                "<p class=\"quiet\">For a bug report, run <code>cubisect report {probe}</code> "
                "where it fails.</p>");
}

void probe_view_draw(Page *page, const json_t *view) {
  page->title = json_get_text(view, "probe");
  put_heading(page, view);
  last_run_put_activity(page, view, REFRESH_SECONDS);
  if (json_get_length(view, "verdicts") > 1)
    put_contents(page, view);
  FOR_JSON (verdict, view, "verdicts")
    put_verdict(page, verdict, verdict_index + 1);
  grid_put_legend(page);

  if (json_is_object(json_object_get(view, "isolation")))
    isolation_draw(page, json_object_get(view, "isolation"));
  FOR_JSON (explanation, view, "explanations")
    explanation_draw(page, explanation);
  if (json_get_length(view, "news")) {
    put(page, "<h2>What changed</h2>");
    last_run_put_changes(page, view, "news", TRUE);
  }
  put_source(page, view);
}
