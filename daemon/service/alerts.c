// A webhook's address is a credential, so it is read from the configuration at the last moment,
// and messages name only its key.
#include "service/alerts.h"

#include "base/download.h"
#include "base/stop.h"
#include "base/wait.h"
#include "db/alerts.h"
#include "results/redaction.h"

enum { LONGEST_TEXT = 2000 };

static json_t *as_it_is(const json_t *alert) { return json_deep_copy(alert); }

// In Slack's markup these three would let a probe's text make links and call on people.
static json_t *for_slack(const json_t *alert) {
  g_autoptr(GString) text = g_string_new(json_get_text(alert, "text"));
  g_string_replace(text, "&", "&amp;", 0);
  g_string_replace(text, "<", "&lt;", 0);
  g_string_replace(text, ">", "&gt;", 0);
  if (*json_get_text(alert, "url"))
    g_string_append_printf(text, "\n<%s>", json_get_text(alert, "url"));
  return json_pack("{ss sb}", "text", text->str, "mrkdwn", FALSE);
}

static const struct {
  const char *key;
  json_t *(*shape)(const json_t *alert);
} hooks[] = {{"webhook", as_it_is}, {"slack-webhook", for_slack}};

gboolean alerts_check(const Config *config, GError **error) {
  static const char *const keys[] = {"webhook", "slack-webhook", "public-url"};
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    const char *url = config_get(config, NULL, keys[i]);
    if (url && !text_matches("(?i)\\Ahttps?://[^\\s<>]+\\z", url))
      return error_set(error, "%s must be one address that starts with http:// or https://",
                       keys[i]);
  }
  return TRUE;
}

// Takes `alert`. `page` is below the dashboard's address.
static void queue(Db *db, const Home *home, json_t *alert, const char *text, const char *page) {
  const Config *config = home->config;
  const char *configured = config_get(config, NULL, "public-url");
  g_autofree char *public = configured ? download_public_url(configured) : NULL;
  g_autofree char *url =
      public ? g_strconcat(public, g_str_has_suffix(public, "/") ? "" : "/", page, NULL) : NULL;
  g_autofree char *id = g_uuid_string_random();
  g_autoptr(Redaction) redaction = redaction_new_for_home(db, home);
  json_object_set_new(alert, "text", json_text(text));
  redaction_apply_to_json(redaction, alert);
  g_autofree char *brief = text_abridge(json_get_text(alert, "text"), LONGEST_TEXT);
  json_object_update_new(
      alert, json_pack("{ss so so}", "id", id, "text", json_text(brief), "url", json_text(url)));
  for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
    if (config_get(config, NULL, hooks[i].key))
      alerts_add(db, hooks[i].key, alert);
  json_decref(alert);
}

void alerts_queue_change(Db *db, const Home *home, const Change *change) {
  const gboolean plain = !strcmp(change->variant, "default");
  const char *error = change->error ? change->error : "";
  g_autofree char *heading = change_heading(change);
  g_autofree char *text = g_strdup_printf(
      "%s: %s%s%s, %s: %s%s%s%s%s%s", heading, change->probe, plain ? "" : ":",
      plain ? "" : change->variant, change->list, change->summary, *change->conditions ? " (" : "",
      change->conditions, *change->conditions ? ")" : "", *error ? "\n" : "", error);
  g_autofree char *name = g_uri_escape_string(change->probe, NULL, FALSE);
  g_autofree char *page = g_strconcat("probes/", name, NULL);
  queue(db, home, change_json(change), text, page);
}

void alerts_give_up(Db *db, const Home *home, Run *run, RunState state, const char *why) {
  run_give_up(run, state, why);
  runs_save(db, run);
  g_autofree char *text = g_strconcat("A cubisect run did not finish: ", why, NULL);
  queue(db, home,
        json_pack("{ss so so}", "event", "stalled", "at", json_time(run->ended), "run",
                  run_json(run)),
        text, "");
}

static gboolean deliver_to(Db *db, const char *url, size_t hook, GError **error) {
  gint64 id = 0;
  while (url && !stop_requested()) {
    g_autoptr(json_t) alert = alerts_next(db, hooks[hook].key, &id);
    if (!alert)
      break;
    g_autoptr(json_t) shaped = hooks[hook].shape(alert);
    g_autofree char *body = json_line(shaped);
    if (!download_post(url, body, error)) {
      g_prefix_error(error, "an alert to the %s is kept, to be sent again: ", hooks[hook].key);
      return FALSE;
    }
    alerts_mark_delivered(db, id);
  }
  return db_check(db, error);
}

gboolean alerts_deliver(const Home *home, GError **error) {
  g_autofree char *path = g_build_filename(home->data, "alerts.lock", NULL);
  g_auto(Lock) lock = wait_for_file(path, error);
  g_autoptr(Db) db = lock >= 0 ? db_open(home->database, DB_WRITE, error) : NULL;
  gboolean all = db != NULL;
  // A webhook that is down does not delay another.
  for (size_t i = 0; db && i < G_N_ELEMENTS(hooks); i++)
    all &= deliver_to(db, config_get(home->config, NULL, hooks[i].key), i, all ? error : NULL);
  return all;
}
