#include "web/log_comparison.h"

#include "db/history.h"
#include "web/html.h"

// The nearest older version that is good, if the cell's own version is bad.
static const VersionResult *good_before(const Verdict *verdict, const char *version) {
  const VersionResult *good = NULL;
  FOR_EACH (VersionResult, result, verdict->results) {
    if (!strcmp(result->version, version))
      return result->counts_as == COUNTS_AS_GOOD ? NULL : good;
    if (result->counts_as == COUNTS_AS_GOOD && result->passing->len)
      good = result;
  }
  return NULL;
}

// The lines of the cell's latest trial with that outcome, or failing that of its latest.
static GPtrArray *log_lines(Db *db, gint64 cell, Outcome outcome) {
  g_autoptr(GPtrArray) trials = history_latest(db, &(Cell){.id = cell});
  const Trial *shown = trials->len ? trials->pdata[0] : NULL;
  FOR_EACH (Trial, trial, trials)
    if (trial->outcome == outcome)
      shown = trial;
  return list_split(shown ? shown->log : NULL, "\n");
}

// A line is marked unless the other log has it too, the names of the versions aside.
static json_t *side_json(const GPtrArray *lines, const char *version, gint64 cell,
                         const GPtrArray *others, const char *other_version) {
  g_autoptr(json_t) unmatched = json_object();
  FOR_EACH (char, line, others) {
    g_autofree char *as_ours = text_replace(line, other_version, version);
    json_count(unmatched, line, 1);
    json_count(unmatched, as_ours, strchr(version, '.') && strcmp(as_ours, line) != 0);
  }
  json_t *marked = json_array();
  FOR_EACH (char, line, lines) {
    json_array_append_new(marked, json_pack("[sb]", line, json_get_integer(unmatched, line) <= 0));
    json_count(unmatched, line, -1);
  }
  return json_pack("{ss sI so}", "version", version, "cell", (json_int_t)cell, "lines", marked);
}

json_t *log_comparison_json(Request *request, const Row *row, const Cell *cell) {
  g_autoptr(Catalog) catalog = catalog_new(request->site->home);
  FOR_MEMBER (axis, version, cell->versions) {
    g_autoptr(ProbeVerdict) answer = verdict_query_row(request->db, catalog, row, axis, cell, NULL);
    const char *bad = json_string_value(version);
    const VersionResult *good = good_before(answer->verdict, bad);
    if (!good || verdict_result(answer->verdict, bad)->latest->outcome != OUTCOME_FAIL)
      continue;
    const gint64 good_cell = ((Tally *)good->passing->pdata[good->passing->len - 1])->cell;
    g_autoptr(GPtrArray) before = log_lines(request->db, good_cell, OUTCOME_PASS);
    g_autoptr(GPtrArray) after = log_lines(request->db, cell->id, OUTCOME_FAIL);
    return json_pack("{so so}", "good", side_json(before, good->version, good_cell, after, bad),
                     "bad", side_json(after, bad, cell->id, before, good->version));
  }
  return json_null();
}

static void put_side(Page *page, const json_t *side, const char *label, const char *class) {
  put(page, "<div><h3>%s <a href=\"%s\">%s</a></h3><pre tabindex=\"0\">\n", label,
      page_cell_href(page, json_get_integer(side, "cell")), json_get_text(side, "version"));
  FOR_JSON (line, side, "lines") {
    const char *text = json_string_value(json_array_get(line, 0));
    if (json_is_true(json_array_get(line, 1)))
      put(page, "<mark class=\"%s\">%s</mark>\n", class, text);
    else
      put(page, "%s\n", text);
  }
  put(page, "%s</pre></div>", json_get_length(side, "lines") ? "" : "(no output)");
}

void log_comparison_draw(Page *page, const json_t *comparison) {
  if (!json_is_object(comparison))
    return;
  put(page, "<h2>Beside the last good version <small>lines that differ are marked</small></h2><div "
            "class=\"sides\">");
  put_side(page, json_object_get(comparison, "good"), "Good:", "pass");
  put_side(page, json_object_get(comparison, "bad"), "Bad:", "fail");
  put(page, "</div>\n");
}
