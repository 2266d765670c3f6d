#include "web/open_failures.h"

#include "db/exchange.h"
#include "results/triage.h"
#include "search/verdict_text.h"

enum { OPEN_SHOWN = 10 };
#define LATE (2 * G_TIME_SPAN_DAY)

static void add_failure(json_t *open, Db *db, const ProbeVerdict *item) {
  const VersionResult *newest = triage_open_failure(item->verdict);
  if (!newest)
    return;
  g_autofree char *summary = verdict_text_summary(item->verdict);
  g_autofree char *conditions = verdict_text_conditions(item->verdict);
  json_t *ack = triage_ack(db, item);
  json_array_append_new(json_object_get(open, ack ? "acked" : "unacked"),
                        json_pack("{ss ss ss ss ss ss ss sI so?}", "probe", item->probe, "variant",
                                  item->variant, "list", item->list, "status",
                                  status_names[item->verdict->status], "summary", summary,
                                  "conditions", conditions, "error", newest->failure->reason,
                                  "cell", (json_int_t)newest->failure->cell, "ack", ack));
}

json_t *open_failures_json(Request *request) {
  json_t *open =
      json_pack("{s[] s[] so}", "unacked", "acked", "machines", exchange_reporters(request->db));
  // Regressions come first: what fails on every version is more often the probe's own fault.
  for (int regressions = TRUE; regressions >= FALSE; regressions--)
    FOR_EACH (ProbeVerdict, item, request->verdicts)
      if ((item->verdict->status == STATUS_REGRESSED) == regressions)
        add_failure(open, request->db, item);
  FOR_JSON (machine, open, "machines") {
    const gint64 at = json_get_integer(machine, "at");
    json_object_update_new(
        machine, json_pack("{so sb}", "at", json_time(at), "late", g_get_real_time() - at > LATE));
  }
  return open;
}

void open_failures_put_ack(Page *page, const json_t *ack) {
  if (!json_is_object(ack))
    return;
  put_members(page, ack, "<p class=\"ack\"><strong>{owner}</strong> {note} ");
  if (text_matches("(?i)\\Ahttps?://", json_get_text(ack, "ticket")))
    put_members(page, ack, "<a href=\"{ticket}\" rel=\"noreferrer\">{ticket}</a> ");
  else
    put_members(page, ack, "{ticket} ");
  put_time(page, json_get_text(ack, "at"));
  put(page, "</p>");
}

static void put_failures(Page *page, const json_t *open, const char *key, const char *heading) {
  const size_t count = json_get_length(open, key);
  if (!count)
    return;
  put(page,
      "<section class=\"card\" id=\"%s\"><h2>%s <small>%zu</small></h2><ul class=\"changes\">", key,
      heading, count);
  FOR_JSON (failure, open, key) {
    if (failure_index == OPEN_SHOWN)
      put(page, "</ul><details><summary>%zu more</summary><ul class=\"changes\">",
          count - OPEN_SHOWN);
    put(page, "<li>");
    put_probe_link(page, failure);
    put(page, " ");
    put_status(page, json_get_text(failure, "status"));
    put_members(page, failure, " {list}: {summary} <small>{conditions}</small>");
    put(page, "<p class=\"reason\">%s <a href=\"%s\">Log</a></p>", json_get_text(failure, "error"),
        page_cell_href(page, json_get_integer(failure, "cell")));
    open_failures_put_ack(page, json_object_get(failure, "ack"));
    put(page, "</li>\n");
  }
  put(page, count > OPEN_SHOWN ? "</ul></details></section>\n" : "</ul></section>\n");
}

void open_failures_draw(Page *page, const json_t *open) {
  put_failures(page, open, "unacked", "Open, and not acknowledged");
  put_failures(page, open, "acked", "Acknowledged");
  if (!json_get_length(open, "machines"))
    return;
  put(page, "<dl id=\"machines\">");
  FOR_JSON (machine, open, "machines") {
    put_members(page, machine, "<div><dt>{machine} last reported</dt><dd>");
    put_time(page, json_get_text(machine, "at"));
    if (json_get_flag(machine, "late"))
      put(page, " <span class=\"status error\">late</span>");
    put(page, "</dd></div>");
  }
  put(page, "</dl>\n");
}
