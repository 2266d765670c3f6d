#include "web/last_run.h"

#include "base/activity.h"
#include "base/schedule.h"
#include "db/changes.h"
#include "db/runs.h"

enum { RUNS_SHOWN = 14, EARLIER_DAYS = 7 };

static const char *state_of(const Run *run, const json_t *night) {
  if (!run)
    return "none";
  if (run->state != RUN_UNFINISHED)
    return run_state_names[run->state];
  FOR_JSON (report, night, "activity")
    if (json_get_integer(report, "run") == run->id)
      return "running";
  return "interrupted";
}

static json_t *run_with_state(const Run *run, const json_t *night) {
  json_t *json = run ? run_json(run) : json_null();
  json_object_set_new(json, "state", json_string(state_of(run, night)));
  return json;
}

static gint64 due_after(const Config *config, const Run *run) {
  Schedule schedule;
  return run && schedule_parse(&schedule, config_get(config, NULL, "schedule"), NULL)
             ? schedule_next(&schedule, run->began)
             : 0;
}

json_t *last_run_json(Request *request) {
  const Home *home = request->site->home;
  const gint64 now = g_get_real_time();
  // Read before the runs, so that one which ends in between is not taken for interrupted.
  json_t *night = json_pack("{so s[] s[] s[]}", "activity", activity_read(home->temp), "runs",
                            "news", "earlier");
  g_autoptr(Run) last = runs_latest(request->db, TRUE);
  const char *state = state_of(last, night);
  const gint64 due = due_after(home->config, last);
  const gboolean overdue = due && now > due + G_TIME_SPAN_HOUR && g_strcmp0(state, "running") != 0;
  json_object_update_new(night, json_pack("{ss sb so so so}", "state", state, "overdue", overdue,
                                          "due", json_time(due), "now", json_time(now), "run",
                                          run_with_state(last, night)));
  g_autoptr(GPtrArray) runs = runs_recent(request->db, FALSE, RUNS_SHOWN);
  FOR_EACH (Run, run, runs)
    json_array_append_new(json_object_get(night, "runs"), run_with_state(run, night));
  const gint64 since = last ? last->began : now - G_TIME_SPAN_DAY;
  g_autoptr(GPtrArray) changes =
      changes_news(request->db, NULL, since - EARLIER_DAYS * G_TIME_SPAN_DAY);
  FOR_EACH (Change, change, changes)
    json_array_append_new(json_object_get(night, change->at >= since ? "news" : "earlier"),
                          change_json(change));
  return night;
}
