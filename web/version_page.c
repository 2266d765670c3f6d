#include "web/grid.h"
#include "web/views.h"

static void put_version_row(Page *page, const char *axis, const json_t *item, const char *newest) {
  const char *version = json_get_text(item, "version");
  const json_t *counts = json_object_get(item, "marks");
  const int failing = (int)(json_get_integer(counts, "fail") + json_get_integer(counts, "flaky") +
                            json_get_integer(counts, "different"));
  put(page, "<tr><th scope=\"row\"><a href=\"%s\">%s</a></th><td>%d</td><td>%d</td><td>",
      HREF(page, "versions/%s/%s", axis, version), version, (int)json_get_integer(counts, "pass"),
      failing);
  if (json_get_integer(item, "first_bad"))
    put_members(page, item, "<span class=\"status fail\">{first_bad}</span>");
  put(page, "</td><td>");
  if (strcmp(version, newest) != 0)
    put(page, "<a href=\"%s\">to newest</a>",
        HREF(page, "versions/%s/%s?from=%s", axis, newest, version));
  put(page, "</td></tr>\n");
}

void versions_draw(Page *page, const json_t *versions) {
  page->title = "Versions";
  put(page, "<h1>Is it safe to upgrade?</h1><p class=\"lead\">%s</p><div class=\"cards\">",
      json_get_length(versions, "lists")
          ? "Choose a version to see what it breaks and what it fixes."
          : "No version has been tried yet.");
  FOR_JSON (list, versions, "lists") {
    const json_t *all = json_object_get(list, "versions");
    const char *newest = json_get_text(json_array_get(all, json_array_size(all) - 1), "version");
    put(page,
        "<section class=\"card\"><h2>%s</h2><table class=\"values\"><thead><tr>"
        "<th scope=\"col\">Version</th><th scope=\"col\">Pass</th><th scope=\"col\">Fail</th>"
        "<th scope=\"col\">First bad</th><th scope=\"col\">Upgrade</th></tr></thead><tbody>",
        json_get_text(list, "list"));
    for (size_t i = json_array_size(all); i-- > 0;)
      put_version_row(page, json_get_text(list, "axis"), json_array_get(all, i), newest);
    put(page, "</tbody></table></section>");
  }
  put(page, "</div>\n");
}

static void put_chooser(Page *page, const json_t *upgrade) {
  const char *chosen = json_get_text(upgrade, "from");

  put(page, "<form><label>Coming from <select name=\"from\">");
  FOR_MEMBER (list, versions, json_object_get(upgrade, "choices")) {
    put(page, "<optgroup label=\"%s\">", list);
    for (size_t i = json_array_size(versions); i-- > 0;) {
      const char *version = json_string_value(json_array_get(versions, i));
      if (!json_says(upgrade, "version", version))
        put_option(page, version, version, chosen);
      chosen = strcmp(version, chosen) ? chosen : ""; // two lists may share it
    }
    put(page, "</optgroup>");
  }
  put(page, "</select></label><button>Compare</button></form>");
}

static void put_neighbours(Page *page, const json_t *upgrade) {
  const char *axis = json_get_text(upgrade, "axis"), *version = json_get_text(upgrade, "version");
  const char *previous = json_get_text(upgrade, "previous"), *next = json_get_text(upgrade, "next");
  const char *newest = json_get_text(upgrade, "newest");
  put(page, "<div class=\"filters\">");
  if (!page->exported && (*previous || *next))
    put_chooser(page, upgrade);
  put(page, "<nav class=\"chips\" aria-label=\"Other versions\">");
  if (*previous)
    put(page, "<a href=\"%s\">← %s</a>", HREF(page, "versions/%s/%s", axis, previous), previous);
  if (*next)
    put(page, "<a href=\"%s\">%s →</a><a href=\"%s\">From %s to the newest, %s</a>",
        HREF(page, "versions/%s/%s", axis, next), next,
        HREF(page, "versions/%s/%s?from=%s", axis, newest, version), version, newest);
  put(page, "</nav></div>\n");
}

static void put_items(Page *page, const json_t *comparison, const char *key, int mark,
                      const char *heading) {
  if (!json_get_length(comparison, key))
    return;
  put(page,
      "<section class=\"card\"><h2><span class=\"sign %s\">%s</span> %s <small>%zu</small></h2>"
      "<ul class=\"changes\">",
      marks[mark].name, marks[mark].symbol, heading, json_get_length(comparison, key));
  FOR_JSON (item, comparison, key) {
    const char *from = json_get_text(item, "from"), *to = json_get_text(item, "to");
    put(page, "<li>");
    put_probe_link(page, item);
    put_members(page, item, " {title}<p class=\"reason\">{reason}</p><small>{list} ");
    put(page, "%s → %s", *from ? from : "none", *to ? to : "none");
    put_members(page, item, " · {conditions}</small></li>\n");
  }
  put(page, "</ul></section>\n");
}

static void put_known(Page *page, const json_t *known, const char *key, const char *heading) {
  if (!json_get_length(known, key))
    return;
  put(page, "<section class=\"card\"><h2>%s <small>%s</small></h2><ul class=\"changes\">", heading,
      json_get_text(known, "origin"));
  FOR_JSON (bug, known, key)
    put_members(page, bug,
                "<li><a href=\"{link}\" rel=\"noreferrer\">{title}</a> <small>{list}: "
                "{summary}</small></li>\n");
  put(page, "</ul></section>\n");
}

void version_view_draw(Page *page, const json_t *upgrade) {
  const json_t *comparison = json_object_get(upgrade, "comparison");
  const json_t *safe = json_object_get(comparison, "safe");
  const char *axis = json_get_text(upgrade, "axis"), *version = json_get_text(upgrade, "version");
  page->title = page_keep(page, g_strconcat(axis, " ", version, NULL));
  if (json_is_null(comparison)) {
    put(page, "<h1>%s</h1><p class=\"lead\">This is the oldest version that was tried.</p>",
        page->title);
    put_neighbours(page, upgrade);
    return;
  }
  put_members(page, upgrade, "<h1>Is it safe to go from {axis} {from} to {version}?</h1>");
  put_neighbours(page, upgrade);
  if (json_is_true(safe))
    put(page, "<section class=\"banner clear\"><h2>Yes, as far as these probes go</h2>");
  else if (json_is_false(safe))
    put(page, "<section class=\"banner alarm\"><h2>No</h2>");
  else
    put(page, "<section class=\"banner warn\"><h2>Not known</h2>");
  put_members(page, comparison, "<p>{summary}</p></section>\n");
  put_lines(page, "problems", comparison, "problems");
  put_items(page, comparison, "breaks", MARK_FAIL, "Breaks");
  put_items(page, comparison, "fixes", MARK_PASS, "Gets fixed");
  put_items(page, comparison, "unknown", MARK_WAITING, "Not known");
  put_items(page, comparison, "still_fails", MARK_SKIP, "Fails on both");
  put_members(page, comparison, "<p class=\"quiet\">Passing on both: {still_passes}.</p>\n");
  const json_t *known = json_object_get(comparison, "known");
  put_known(page, known, "breaks", "Known bugs that appear");
  put_known(page, known, "fixes", "Known bugs that go away");
  known_put_never_measured(page, known);
}
