#include "search/verdict_text.h"
#include "web/grid.h"
#include "web/last_run.h"
#include "web/open_failures.h"

enum { CHANGES_OPEN = 6, REFRESH_SECONDS = 30 };

typedef struct {
  const char *class, *symbol, *heading;
  const char *events[2];
} ChangeGroup;

enum { BROKE, BLOCKED, FIXED, FLAKY, GROUPS };

static const ChangeGroup groups[GROUPS] = {
    [BROKE] = {"fail", "✗", "New failures", {"regression", "failing"}},
    [BLOCKED] = {"error", "!", "No longer tested", {"blocked"}},
    [FIXED] = {"pass", "✓", "Fixed", {"fix", "passing"}},
    [FLAKY] = {"flaky", "±", "Newly flaky", {"flaky"}}};

// {"changes": [...]}: the group's changes, regressions before what never passed.
static json_t *changes_in(const json_t *night, const ChangeGroup *group) {
  json_t *changes = json_array();
  for (size_t i = 0; i < G_N_ELEMENTS(group->events); i++)
    FOR_JSON (change, night, "news")
      if (json_says(change, "event", group->events[i]))
        json_array_append(changes, change);
  return json_pack("{so}", "changes", changes);
}

void last_run_put_changes(Page *page, const json_t *object, const char *key, gboolean dated) {
  const size_t count = json_get_length(object, key);
  put(page, "<ul class=\"changes\">");
  FOR_JSON (change, object, key) {
    if (change_index == CHANGES_OPEN)
      put(page, "</ul><details><summary>%zu more</summary><ul class=\"changes\">",
          count - CHANGES_OPEN);
    put(page, "<li>");
    put_probe_link(page, change);
    put(page, " ");
    put_status(page, json_get_text(change, "event"));
    put(page, "<p>");
    if (*json_get_text(change, "withdraws"))
      put_members(page, change, "{withdraws} was blamed wrongly. ");
    put_members(page, change, "{list}: {summary} <small>{held} ");
    if (dated)
      put_time(page, json_get_text(change, "at"));
    put(page, "</small></p></li>");
  }
  put(page, count > CHANGES_OPEN ? "</ul></details>\n" : "</ul>\n");
}

void last_run_put_activity(Page *page, const json_t *object, unsigned seconds) {
  FOR_JSON (report, object, "activity") {
    page->refresh = seconds;
    const char *probe = json_get_text(report, "bisecting");
    put(page, "<p class=\"live\"><strong>%s</strong> ",
        page->exported ? "At the time of export:" : "Now:");
    if (*probe)
      put(page, "bisecting <a href=\"%s\">%s</a> <span>%s</span> ", HREF(page, "probes/%s", probe),
          probe, json_get_text(report, "range"));
    put(page, "<span>%s</span>",
        *probe || *json_get_text(report, "phase") ? json_get_text(report, "phase") : "working");
    if (json_get_integer(report, "total"))
      put_members(page, report,
                  " <progress value=\"{done}\" max=\"{total}\" aria-label=\"Progress\"></progress> "
                  "{done} of {total}");
    put(page, "</p>\n");
  }
}

// The headline says that nothing broke only if no failure is waiting for someone to look at it, and
// the run finished and tested everything.
static const char *headline(Page *page, const json_t *night, const json_t *open, size_t broken,
                            const char **tone) {
  const json_t *run = json_object_get(night, "run"), *cells = json_object_get(run, "cells");
  *tone = "warn";
  if (json_get_flag(night, "overdue"))
    return "The nightly run did not happen";
  if (broken) {
    *tone = "alarm";
    return page_keep(page, g_strdup_printf("%zu new failure%s", broken, plural((gint64)broken)));
  }
  const size_t unacked = json_get_length(open, "unacked");
  if (json_says(night, "state", "interrupted"))
    return "The last run was interrupted";
  if (json_says(night, "state", "failed") || json_says(night, "state", "stalled"))
    return page_keep(page, g_strconcat("The last run ", json_get_text(night, "state"), NULL));
  if (unacked) {
    *tone = "alarm";
    return page_keep(page, g_strdup_printf("%zu open failure%s that nobody has looked at", unacked,
                                           plural((gint64)unacked)));
  }
  FOR_JSON (machine, open, "machines")
    if (json_get_flag(machine, "late"))
      return page_keep(
          page, g_strconcat(json_get_text(machine, "machine"), " has stopped reporting", NULL));
  g_autoptr(json_t) blocked = changes_in(night, &groups[BLOCKED]);
  if (json_get_length(blocked, "changes"))
    return "Some probes can no longer be tested";
  *tone = "calm";
  if (json_get_length(open, "acked"))
    return "Every open failure is acknowledged";
  if (json_get_length(open, "machines") && !json_object_size(cells) &&
      !json_get_length(run, "problems"))
    return "No failure is open in what has been reported";
  if (!json_says(night, "state", "finished"))
    return json_is_null(run) ? "No nightly run yet" : "Nothing has broken so far";
  if (!json_get_integer(cells, "pass") && !json_get_integer(cells, "fail"))
    return "The last run could test nothing";
  if (json_get_integer(cells, "error") || json_get_integer(cells, "waiting") ||
      json_get_length(run, "problems"))
    return "Nothing broke in what could be tried";
  *tone = "clear";
  return "Nothing broke last night";
}

static void put_named(Page *page, const char *verb, const json_t *run, const char *key) {
  g_autoptr(GPtrArray) names = json_get_list(run, key);
  if (names->len)
    put(page, " %s %s.", verb, page_keep(page, verdict_text_versions(names)));
}

static void put_run(Page *page, const json_t *run) {
  const char *counts = grid_counts(page, json_object_get(run, "cells"));
  put_status(page, json_get_text(run, "state"));
  put(page, " %s began ",
      json_says(run, "kind", "nightly") ? "The nightly run" : "A run of what changed");
  put_time(page, json_get_text(run, "began"));
  put(page, ".%s%s%s", *counts ? " Cells: " : "", counts, *counts ? "." : "");
  put_named(page, "Fetched", run, "fetched");
  put_named(page, "Bisected", run, "bisected");
}

static void put_banner(Page *page, const json_t *night, const json_t *open, size_t broken) {
  const json_t *run = json_object_get(night, "run");
  const char *tone = NULL;
  const char *words = headline(page, night, open, broken, &tone);
  put(page, "<section class=\"banner %s\"><h1>%s</h1><p>", tone, words);
  if (json_is_null(run))
    put(page, "What breaks and what gets fixed appears here once <code>cubisect serve</code> or "
              "<code>cubisect nightly</code> has run.");
  else
    put_run(page, run);
  if (*json_get_text(night, "due")) {
    put(page, json_get_flag(night, "overdue") ? " The next was due " : " The next is due ");
    put_time(page, json_get_text(night, "due"));
    put(page, ".");
  }
  if (page->exported) {
    put(page, " Exported ");
    put_time(page, json_get_text(night, "now"));
    put(page, ".");
  }
  put(page, "</p>");
  put_lines(page, "problems", run, "problems");
  last_run_put_activity(page, night, REFRESH_SECONDS);
  put(page, "</section>\n");
}

static void put_past(Page *page, const json_t *night) {
  const size_t earlier = json_get_length(night, "earlier");
  if (earlier) {
    put(page, "<details class=\"past\"><summary>%zu change%s in the week before</summary>", earlier,
        plural((gint64)earlier));
    last_run_put_changes(page, night, "earlier", TRUE);
    put(page, "</details>\n");
  }
  if (!json_get_length(night, "runs"))
    return;
  put(page, "<details class=\"past\"><summary>Recent runs</summary><ul class=\"changes\">");
  FOR_JSON (run, night, "runs") {
    put(page, "<li>");
    put_run(page, run);
    put_lines(page, "problems", run, "problems");
    put(page, "</li>");
  }
  put(page, "</ul></details>\n");
}

void last_run_draw(Page *page, const json_t *night, const json_t *open) {
  g_autoptr(json_t) broke = changes_in(night, &groups[BROKE]);
  put_banner(page, night, open, json_get_length(broke, "changes"));
  open_failures_draw(page, open);
  put(page, "<div class=\"cards\">");
  for (const ChangeGroup *group = groups; group < groups + GROUPS; group++) {
    g_autoptr(json_t) news = changes_in(night, group);
    if (!json_get_length(news, "changes"))
      continue;
    put(page,
        "<section class=\"card\"><h2><span class=\"sign %s\">%s</span> %s <small>%zu</small></h2>",
        group->class, group->symbol, group->heading, json_get_length(news, "changes"));
    last_run_put_changes(page, news, "changes", FALSE);
    put(page, "</section>");
  }
  put(page, "</div>\n");
  put_past(page, night);
}
