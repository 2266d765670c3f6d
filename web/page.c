#include "web/page.h"

#include "base/list.h"
#include "base/text.h"
#include "engine/matrix.h"
#include "search/wording.h"

#include <string.h>

// The only way that text reaches the page: the format is markup, and every argument is escaped.
G_GNUC_PRINTF(2, 3)
static void put(GString *html, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *piece = g_markup_vprintf_escaped(format, args);
  va_end(args);
  g_string_append(html, piece);
}

static void put_counts(GString *html, const GPtrArray *entries) {
  static const Status order[] = {STATUS_REGRESSED, STATUS_FIXED, STATUS_BAD, STATUS_GOOD,
                                 STATUS_INCONCLUSIVE};
  put(html, "<ul class=\"counts\">");
  for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
    guint count = 0;
    FOR_EACH (Entry, entry, entries)
      count += entry->verdict->status == order[i];
    if (count)
      put(html, "<li class=\"status %s\">%u %s</li>", status_names[order[i]], count,
          status_names[order[i]]);
  }
  put(html, "</ul>");
}

static void put_legend(GString *html) {
  put(html, "<ul class=\"legend\">");
  for (size_t i = 0; i < MARKS; i++)
    put(html, "<li><span class=\"mark %s\">%s</span> %s</li>", marks[i].name, marks[i].symbol,
        marks[i].meaning);
  put(html, "<li><span class=\"mark fail first\">%s</span> first bad</li></ul>",
      marks[MARK_FAIL].symbol);
}

static void put_cell(GString *html, const Verdict *verdict, const char *version) {
  const Reading *reading = verdict_reading(verdict, version);
  if (!reading) {
    put(html, "<td></td>");
    return;
  }
  const Mark *mark = matrix_mark(reading);
  const gboolean first = matrix_is_first_bad(verdict, version);
  const char *reason = reading->latest->reason;
  put(html, "<td><span class=\"mark %s%s\" role=\"img\" title=\"%s: %s%s%s\">%s</span></td>",
      mark->name, first ? " first" : "", version, first ? "first bad" : mark->meaning,
      *reason ? ". " : "", reason, mark->symbol);
}

static void put_verdict(GString *html, const Table *table, const Entry *entry) {
  const Verdict *verdict = entry->verdict;
  const char *status = status_names[verdict->status];
  g_autofree char *summary = wording_summary(verdict);
  g_autofree char *conditions = matrix_own_conditions(table, entry);
  put(html,
      "<td class=\"verdict\"><details><summary><span class=\"status %s\">%s</span> %s "
      "<small>%s</small></summary><ul>",
      status, status, summary, conditions);
  if (entry->note)
    put(html, "<li>%s</li>", entry->note);
  g_autoptr(GPtrArray) details = wording_details(verdict);
  FOR_EACH (char, line, details)
    put(html, "<li>%s</li>", line);
  g_autofree char *name = g_uri_escape_string(entry->probe, NULL, FALSE);
  put(html, "<li><a href=\"api/probes/%s/first-bad\">As JSON</a></li></ul></details></td>", name);
}

static void put_row(GString *html, const Table *table, const Entry *entry) {
  g_autofree char *label = matrix_label(entry);
  put(html, "<tr><th scope=\"row\">");
  if (text_matches("(?i)\\Ahttps?://", entry->link))
    put(html, "<a href=\"%s\">%s</a>", entry->link, label);
  else
    put(html, "%s", label);
  put(html, "<small title=\"%s\">%s</small></th>", entry->title, entry->title);
  FOR_EACH (char, version, table->versions)
    put_cell(html, entry->verdict, version);
  put_verdict(html, table, entry);
  put(html, "</tr>\n");
}

static void put_table(GString *html, const Table *table) {
  put(html,
      "<section><h2>%s <small>%s</small></h2><div class=\"scroll\"><table><thead><tr>"
      "<th scope=\"col\">Probe</th>",
      table->list, table->held);
  FOR_EACH (char, version, table->versions)
    put(html, "<th scope=\"col\" class=\"version\"><span>%s</span></th>", version);
  put(html, "<th scope=\"col\" class=\"verdict\">Verdict</th></tr></thead><tbody>\n");
  FOR_EACH (Entry, entry, table->entries)
    put_row(html, table, entry);
  put(html, "</tbody></table></div></section>\n");
}

char *page_matrix(const GPtrArray *entries, const GPtrArray *problems) {
  GString *html = g_string_new(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
      "<meta name=\"viewport\" content=\"width=device-width, "
      "initial-scale=1\"><title>cubisect</title>"
      "<link rel=\"icon\" href=\"data:,\"><link rel=\"stylesheet\" href=\"style.css\"></head>\n"
      "<body><header><h1>cubisect</h1>");
  put_counts(html, entries);
  put(html, "</header><main>\n");
  FOR_EACH (char, problem, problems) {
    g_autofree char *valid = text_printable(problem);
    put(html, "<p class=\"problem\"><strong>Malformed probe.</strong> %s</p>\n", valid);
  }
  if (entries->len)
    put_legend(html);
  else
    put(html, "<p>No probes yet. Start one with <code>cubisect new NAME</code>, then run "
              "<code>cubisect sweep</code>.</p>");
  g_autoptr(GPtrArray) tables = matrix_tables(entries);
  FOR_EACH (Table, table, tables)
    put_table(html, table);
  put(html, "</main></body></html>\n");
  return g_string_free(html, FALSE);
}
