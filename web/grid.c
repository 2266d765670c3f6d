#include "web/grid.h"

enum { ROOMY_COLUMNS = 30, MOST_REASON = 160, HEADING_CHARACTERS = 8 };

static gboolean in_window(const Verdict *verdict, const char *version) {
  const Order *order = verdict->series->order;
  FOR_EACH (Window, window, verdict->windows)
    if (verdict->status != STATUS_INCONCLUSIVE &&
        order_compare(order, window->oldest_bad, version) <= 0 &&
        order_compare(order, version, window->last_bad) <= 0)
      return TRUE;
  return FALSE;
}

json_t *grid_cells(const ProbeVerdict *item, const GPtrArray *versions) {
  const Verdict *verdict = item->verdict;
  g_autoptr(GHashTable) results = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (VersionResult, result, verdict->results)
    g_hash_table_insert(results, (gpointer)result->version, result);
  json_t *cells = json_array();
  FOR_EACH (char, version, versions) {
    const VersionResult *result = g_hash_table_lookup(results, version);
    json_array_append_new(
        cells, result ? json_pack("{sI so ss sb sb so}", "id", (json_int_t)result->latest->cell,
                                  "version", json_text(version), "mark", matrix_mark(result)->name,
                                  "first_bad", matrix_is_first_bad(verdict, version), "in_window",
                                  in_window(verdict, version), "reason",
                                  json_text_or_null(result->latest->reason))
                      : json_null());
  }
  return cells;
}

static const char *first_difference(const char *name, const json_t *neighbour) {
  const char *other = json_is_string(neighbour) ? json_string_value(neighbour) : "";
  while (*name && g_utf8_get_char(name) == g_utf8_get_char(other)) {
    name = g_utf8_next_char(name);
    other = g_utf8_next_char(other);
  }
  return name;
}

// A long name is cut down to the part that tells it from its neighbours, such as a nightly's date.
static char *heading_of(const json_t *versions, size_t column) {
  const char *name = json_string_value(json_array_get(versions, column));
  const glong length = g_utf8_strlen(name, -1);
  if (length <= HEADING_CHARACTERS + 1)
    return g_strdup(name);
  const char *from_left = first_difference(name, json_array_get(versions, column - 1));
  const char *from_right = first_difference(name, json_array_get(versions, column + 1));
  const char *differs = MAX(from_left, from_right);
  const glong at = g_utf8_pointer_to_offset(name, differs);
  const glong digits = CLAMP((glong)strspn(differs, "0123456789"), 1, HEADING_CHARACTERS);
  const glong end = at < HEADING_CHARACTERS ? HEADING_CHARACTERS : MIN(at + digits, length);
  g_autofree char *part = g_utf8_substring(name, end - HEADING_CHARACTERS, end);
  return at < HEADING_CHARACTERS ? g_strconcat(part, "…", NULL) : g_strconcat("…", part, NULL);
}

void grid_open(Page *page, const json_t *table, const char *corner, const char *axis) {
  const json_t *versions = json_object_get(table, "versions");
  const size_t columns = json_array_size(versions);
  put(page,
      "<div class=\"scroll%s\" tabindex=\"0\" role=\"group\" aria-label=\"Results by version\">"
      "<table class=\"grid%s\"><thead><tr><th scope=\"col\">%s</th>",
      axis ? " fits" : "", columns > ROOMY_COLUMNS ? " dense" : "", corner);
  for (size_t i = 0; i < columns; i++) {
    const char *version = json_string_value(json_array_get(versions, i));
    g_autofree char *heading = heading_of(versions, i);
    put(page, "<th scope=\"col\" class=\"version\" title=\"%s\">", version);
    if (axis)
      put(page, "<a href=\"%s\" tabindex=\"-1\">%s</a></th>",
          HREF(page, "versions/%s/%s", axis, version), heading);
    else
      put(page, "<span>%s</span></th>", heading);
  }
}

static void put_cell(Page *page, const json_t *cell, gboolean focusable) {
  const Mark *mark = marks;
  while (!json_says(cell, "mark", mark->name))
    mark++;
  const gboolean first = json_get_flag(cell, "first_bad");
  const char *reason = json_get_text(cell, "reason");
  g_autofree char *brief = g_utf8_substring(reason, 0, MIN(g_utf8_strlen(reason, -1), MOST_REASON));
  put(page, json_get_flag(cell, "in_window") ? "<td class=\"window\">" : "<td>");
  put(page, "<a class=\"%s%s\" href=\"%s\" title=\"%s: %s%s%s\"%s>%s</a></td>", mark->name,
      first ? " first" : "", page_cell_href(page, json_get_integer(cell, "id")),
      json_get_text(cell, "version"), first ? "first bad" : mark->meaning, *brief ? ". " : "",
      brief, focusable ? "" : " tabindex=-1", mark->symbol);
}

void grid_put_cells(Page *page, const json_t *row, gboolean focusable) {
  FOR_JSON (cell, row, "cells") {
    if (json_is_null(cell))
      put(page, "<td></td>");
    else
      put_cell(page, cell, focusable);
  }
}

void grid_put_legend(Page *page) {
  put(page, "<ul class=\"legend\"><li><span class=\"fail first\">%s</span> first bad</li>",
      marks[MARK_FAIL].symbol);
  put(page, "<li><span class=\"window\"></span> bad window</li>");
  for (size_t i = 0; i < MARKS; i++)
    put(page, "<li><span class=\"%s\">%s</span> %s</li>", marks[i].name, marks[i].symbol,
        marks[i].meaning);
  put(page, "</ul>\n");
}

const Mark *grid_mark_of(const json_t *counts) {
  const gboolean passed = json_get_integer(counts, "pass") > 0;
  if (json_get_integer(counts, "fail"))
    return &marks[passed ? MARK_FLAKY : MARK_FAIL];
  if (passed)
    return &marks[MARK_PASS];
  return &marks[json_get_integer(counts, "skip") ? MARK_SKIP : MARK_ERROR];
}

const char *grid_counts(Page *page, const json_t *counts) {
  static const char *const words[][2] = {{"pass", "passed"},
                                         {"fail", "failed"},
                                         {"skip", "skipped"},
                                         {"error", "with errors"},
                                         {"waiting", "waiting for a GPU"}};
  g_autoptr(GPtrArray) parts = list_new();
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
    if (json_get_integer(counts, words[i][0]))
      list_addf(parts, "%" G_GINT64_FORMAT " %s", json_get_integer(counts, words[i][0]),
                words[i][1]);
  return page_keep(page, list_join(parts, ", "));
}
