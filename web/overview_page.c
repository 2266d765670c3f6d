#include "web/grid.h"
#include "web/last_run.h"
#include "web/views.h"

// The link to the matrix with one parameter changed. An export has no page for two filters at once.
static const char *link_with(Page *page, const char *name, const char *value) {
  static const char *const names[] = {"name", "axis", "gpu", "status", "tag", "page"};
  const gboolean combines = !page->exported || !strcmp(name, "page") || !strcmp(name, "status");
  g_autoptr(GString) address = g_string_new("");
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    if (!strcmp(names[i], name))
      address_add(address, name, value);
    else if (strcmp(names[i], "page") != 0 && (combines || !strcmp(names[i], "status")))
      address_add(address, names[i], request_param(page->request, names[i]));
  }
  return page_href(page, address->str);
}

static void put_choice(Page *page, const char *name, const char *value, const char *label,
                       gboolean chosen) {
  put(page, "<a href=\"%s#matrix\"%s>%s</a> ", link_with(page, name, value),
      chosen ? " aria-current=true" : "", label);
}

static void put_statuses(Page *page, const json_t *overview) {
  const json_t *filter = json_object_get(overview, "filter");

  put(page, "<nav class=\"chips\" aria-label=\"Status\">");
  FOR_MEMBER (status, count, json_object_get(overview, "counts")) {
    const gboolean chosen = json_says(filter, "status", status);
    const char *words = !strcmp(status, "attention") ? "not always passing" : status;
    if (json_integer_value(count) || chosen)
      put_choice(page, "status", status,
                 page_keep(page, g_strdup_printf("%d %s%s", (int)json_integer_value(count),
                                                 strcmp(status, "all") ? "" : "in ", words)),
                 chosen);
  }
  put(page, "</nav>\n");
}

static void put_select(Page *page, const json_t *overview, const char *name, const char *label) {
  const json_t *choices = json_object_get(overview, "choices");
  const char *chosen = json_get_text(json_object_get(overview, "filter"), name);
  if (!json_get_length(choices, name))
    return;
  g_autoptr(GPtrArray) values = json_get_list(choices, name);
  if (page->exported) {
    put(page, "<nav class=\"chips\" aria-label=\"%s\"><span>%s</span>", label, label);
    put_choice(page, name, "", "any", !*chosen);
    FOR_EACH (char, value, values)
      put_choice(page, name, value, value, !strcmp(value, chosen));
    put(page, "</nav>");
    return;
  }
  put(page, "<label>%s <select name=\"%s\">", label, name);
  put_option(page, "", "any", chosen);
  FOR_EACH (char, value, values)
    put_option(page, value, value, chosen);
  put(page, "</select></label>");
}

static void put_filters(Page *page, const json_t *overview) {
  put(page, "<div class=\"filters\">");
  put_statuses(page, overview);
  if (!page->exported)
    put(page,
        "<form action=\"./#matrix\" role=\"search\"><input type=\"hidden\" name=\"status\" "
        "value=\"%s\"><label>Name or error <input type=\"search\" name=\"name\" "
        "value=\"%s\"></label>",
        request_param(page->request, "status"), request_param(page->request, "name"));
  put_select(page, overview, "axis", "Axis");
  put_select(page, overview, "gpu", "GPU");
  put_select(page, overview, "tag", "Tag");
  put(page, page->exported ? "</div>\n" : "<button>Filter</button></form></div>\n");
}

static void put_row(Page *page, const json_t *row) {
  put(page, "<tr><th scope=\"row\"><div>");
  put_probe_link(page, row);
  put_status(page, json_get_text(row, "status"));
  if (json_get_flag(row, "flaky"))
    put_status(page, "flaky");
  if (json_get_flag(row, "new"))
    put_status(page, "new");
  put_members(page, row, "</div><small>{summary}");
  if (*json_get_text(row, "conditions"))
    put_members(page, row, " · {conditions}");
  put_members(page, row, *json_get_text(row, "note") ? ". {note}</small></th>" : "</small></th>");
  grid_put_cells(page, row, FALSE);
  put(page, "<td class=\"about\"><span>%s</span></td></tr>\n", json_get_text(row, "title"));
}

static void put_table(Page *page, const json_t *table) {
  const int older = (int)json_get_integer(table, "older_versions");
  put_members(page, table, "<section><h3>{list} <small>{conditions}</small></h3>");
  if (older)
    put(page, "<p class=\"quiet\">The probes' pages have %d older version%s.</p>", older,
        plural(older));
  grid_open(page, table, "Probe and verdict", json_get_text(table, "axis"));
  put(page, "<td class=\"about\"></td></tr></thead><tbody>\n");
  FOR_JSON (row, table, "rows")
    put_row(page, row);
  put(page, "</tbody></table></div></section>\n");
}

static void put_pages(Page *page, const json_t *overview) {
  const int pages = (int)json_get_integer(overview, "pages");
  if (pages < 2)
    return;
  put(page, "<nav class=\"chips\" aria-label=\"Pages\"><span>Page</span>");
  for (int i = 1; i <= pages; i++) {
    const char *number = page_keep(page, g_strdup_printf("%d", i));
    put_choice(page, "page", i > 1 ? number : "", number, i == json_get_integer(overview, "page"));
  }
  put(page, "</nav>\n");
}

void overview_draw(Page *page, const json_t *overview) {
  last_run_draw(page, json_object_get(overview, "night"), json_object_get(overview, "open"));
  FOR_JSON (problem, overview, "problems")
    put(page, "<p class=\"problem\"><strong>Malformed probe.</strong> %s</p>\n",
        json_string_value(problem));
  put(page, "<h2 id=\"matrix\">Probes by version</h2>");
  if (!json_get_integer(overview, "total")) {
    put(page, "<p>No probes yet. Start one with <code>cubisect new NAME</code>, then run "
              "<code>cubisect sweep</code>.</p>");
    return;
  }
  put_filters(page, overview);
  if (json_get_length(overview, "tables"))
    grid_put_legend(page);
  else
    put(page, "<p>No row matches. <a href=\"%s#matrix\">Show them all</a>.</p>",
        page_href(page, "?status=all"));
  put_pages(page, overview);
  FOR_JSON (table, overview, "tables")
    put_table(page, table);
  put_pages(page, overview);
}
