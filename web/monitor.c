#include "web/monitor.h"

#include "base/activity.h"
#include "db/alerts.h"
#include "db/runs.h"

#include <microhttpd.h>

// How the service itself is doing.
typedef struct {
  Run *last, *finished; // nightly runs: the newest, and the newest that got to its end; or NULL
  gint64 undelivered;
  gboolean running;
} ServiceHealth;

static void service_health_clear(ServiceHealth *health) {
  run_free(health->last);
  run_free(health->finished);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServiceHealth, service_health_clear)

enum { RUNS_LOOKED_AT = 100 };

static gboolean read_health(ServiceHealth *health, Request *request, GError **error) {
  if (!request_open(request, error))
    return FALSE;
  Db *db = request->db;
  health->last = runs_latest(db, TRUE);
  g_autoptr(GPtrArray) runs = runs_recent(db, TRUE, RUNS_LOOKED_AT);
  for (guint i = 0; i < runs->len && !health->finished; i++)
    if (((Run *)runs->pdata[i])->state == RUN_FINISHED)
      health->finished = g_ptr_array_steal_index(runs, i);
  health->undelivered = alerts_undelivered(db);
  g_autoptr(json_t) reports = activity_read(request->site->home->temp);
  for (size_t i = 0; i < json_array_size(reports); i++)
    health->running |= json_get_integer(json_array_get(reports, i), "run") != 0;
  return db_check(db, error);
}

// A failed run shows only in the body, since an error status would get the server restarted.
Response monitor_health(Request *request) {
  g_auto(ServiceHealth) health = {0};
  g_autoptr(GError) error = NULL;
  if (!read_health(&health, request, &error))
    return response_error(MHD_HTTP_SERVICE_UNAVAILABLE, error->message);
  const Run *last = health.last;
  const gboolean degraded = last && (last->state == RUN_FAILED || last->state == RUN_STALLED);
  g_autoptr(json_t) json = json_pack("{ss ss sb so sI}", "status", degraded ? "degraded" : "ok",
                                     "version", CUBISECT_VERSION, "running", health.running,
                                     "last_run", last ? run_json(last) : json_null(),
                                     "undelivered_alerts", (json_int_t)health.undelivered);
  g_autofree char *line = json_line(json);
  return (Response){MHD_HTTP_OK, "application/json", g_strconcat(line, "\n", NULL)};
}

static void add_family(GString *out, const char *name, const char *help) {
  g_string_append_printf(out, "# HELP cubisect_%s %s\n# TYPE cubisect_%s gauge\n", name, help,
                         name);
}

// `labels` is names and values in turn, NULL-terminated; or NULL.
static void add_sample(GString *out, const char *name, const char *const *labels, gint64 value) {
  g_string_append_printf(out, "cubisect_%s", name);
  for (size_t i = 0; labels && labels[i]; i += 2) {
    g_autofree char *text = g_utf8_make_valid(labels[i + 1], -1);
    g_string_append_printf(out, "%c%s=\"", i ? ',' : '{', labels[i]);
    for (const char *at = text; *at; at++) {
      if (*at == '\\' || *at == '"' || *at == '\n')
        g_string_append_c(out, '\\');
      g_string_append_c(out, *at == '\n' ? 'n' : *at);
    }
    g_string_append_c(out, '"');
  }
  g_string_append_printf(out, "%s %" G_GINT64_FORMAT "\n", labels ? "}" : "", value);
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void add_gauge(GString *out, const char *name, const char *help, gint64 value) {
  add_family(out, name, help);
  add_sample(out, name, NULL, value);
}

static void add_verdicts(GString *out, const GPtrArray *verdicts) {
  gint64 counts[STATUS_INCONCLUSIVE + 1] = {0}, flaky = 0;
  add_family(out, "probe_status", "1 for the status that a verdict has, and 0 for the others.");
  FOR_EACH (ProbeVerdict, item, verdicts) {
    const Series *series = item->verdict->series;
    counts[item->verdict->status]++;
    flaky += item->verdict->flaky;
    for (Status status = 0; status_names[status]; status++)
      add_sample(out, "probe_status",
                 LABELS("probe", item->probe, "variant", item->variant, "axis", series->axis, "gpu",
                        json_get_text(series->conditions, "gpu"), "arch",
                        json_get_text(series->conditions, "arch"), "driver",
                        json_get_text(series->conditions, AXIS_DRIVER), "status",
                        status_names[status]),
                 item->verdict->status == status);
  }
  add_family(out, "verdicts", "Verdicts, by status.");
  for (Status status = 0; status_names[status]; status++)
    add_sample(out, "verdicts", LABELS("status", status_names[status]), counts[status]);
  add_gauge(out, "flaky_verdicts", "Verdicts with a version that both passed and failed.", flaky);
}

static void add_runs(GString *out, const ServiceHealth *health) {
  const Run *last = health->last;
  add_gauge(out, "running", "1 while a run is going on.", health->running);
  add_gauge(out, "last_run_start_timestamp_seconds", "When the last nightly run began, or 0.",
            last ? last->began / G_USEC_PER_SEC : 0);
  add_gauge(out, "last_run_end_timestamp_seconds", "When it ended, or 0.",
            last ? last->ended / G_USEC_PER_SEC : 0);
  add_gauge(out, "last_success_timestamp_seconds", "When a nightly run last finished, or 0.",
            health->finished ? health->finished->ended / G_USEC_PER_SEC : 0);
  add_family(out, "last_run_state",
             "1 for the state of the last nightly run, and 0 for the others.");
  for (RunState state = 0; run_state_names[state]; state++)
    add_sample(out, "last_run_state", LABELS("state", run_state_names[state]),
               last && last->state == state);
}

Response monitor_metrics(Request *request) {
  g_auto(ServiceHealth) health = {0};
  g_autoptr(GError) error = NULL;
  if (!request_verdicts(request, &error) || !read_health(&health, request, &error))
    return response_error(MHD_HTTP_SERVICE_UNAVAILABLE, error->message);
  GString *out = g_string_new(NULL);
  add_family(out, "build_info", "The release of cubisect.");
  add_sample(out, "build_info", LABELS("version", CUBISECT_VERSION), 1);
  add_runs(out, &health);
  add_gauge(out, "undelivered_alerts", "Webhook calls that are still due.", health.undelivered);
  add_gauge(out, "malformed_probes", "Probes that cannot be loaded.", request->problems->len);
  add_verdicts(out, request->verdicts);
  return (Response){MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8",
                    g_string_free(out, FALSE)};
}
