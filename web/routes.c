#include "web/routes.h"

#include "base/assets.h"
#include "db/notes.h"
#include "web/feed.h"
#include "web/monitor.h"
#include "web/views.h"

#include <microhttpd.h>

typedef struct {
  const char *pattern; // of the path; its groups become the request's `names`
  json_t *(*read)(Request *request, GError **error);
  void (*draw)(Page *page, const json_t *json); // NULL: it is only in the API
} Route;

static json_t *first_bad_json(Request *request, GError **error) {
  g_autoptr(GPtrArray) verdicts = request_probe_as(
      request, request->names[0], g_hash_table_lookup(request->params, "axis"), FALSE, error);
  return verdicts ? verdict_query_json(verdicts) : NULL;
}

// A page's JSON is at the same path below /api.
static const Route routes[] = {
    {"\\A/(?:overview)?\\z", overview_json, overview_draw},
    {"\\A/probes/([^/]+)\\z", probe_view_json, probe_view_draw},
    {"\\A/probes/([^/]+)/first-bad\\z", first_bad_json, NULL},
    {"\\A/cells/([^/]+)\\z", cell_view_json, cell_view_draw},
    {"\\A/known\\z", known_view_json, known_view_draw},
    {"\\A/versions\\z", versions_json, versions_draw},
    {"\\A/versions/([^/]+)/([^/]+)\\z", version_view_json, version_view_draw},
};

// NULL where an export has no JSON for the page: cells and filtered pages would be too many.
static char *api_address(const Request *request, const Route *route) {
  static const char *const names[] = {"name", "axis", "gpu", "status",
                                      "page", "from", "tag", "version"};
  if (request->links && (route->read == cell_view_json || g_hash_table_size(request->params)))
    return NULL;
  GString *address = g_string_new("api");
  g_string_append_uri_escaped(address, request->path[1] ? request->path : "/overview", "/", FALSE);
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    address_add(address, names[i], request_param(request, names[i]));
  return g_string_free(address, FALSE);
}

static Response answer(Request *request, const Route *route, gboolean as_json) {
  g_autoptr(GError) error = NULL;
  g_autoptr(json_t) json = request_open(request, &error) ? route->read(request, &error) : NULL;
  const gboolean read = !error && db_check(request->db, &error) && json;
  const unsigned status = read ? MHD_HTTP_OK : request->refusal;
  g_autofree char *said =
      text_printable(error ? error->message : "its stored text is not valid UTF-8");
  g_autofree char *message = request->redaction && !read
                                 ? redaction_apply(request->redaction, said, TRUE)
                                 : g_strdup(said);
  request_redact(request, json);
  if (as_json)
    return read ? response_json(status, json) : response_error(status, message);
  Page *page = page_new(request);
  g_autofree char *api = read ? api_address(request, route) : NULL;
  if (read) {
    route->draw(page, json);
  } else {
    const gboolean absent = status == MHD_HTTP_NOT_FOUND && !request->malformed;
    page->title = absent ? "Not found" : "This page cannot be shown";
    put(page, "<h1>%s</h1><p class=\"problem\">%s</p>", page->title, message);
  }
  return (Response){status, "text/html; charset=utf-8", page_finish(page, api)};
}

static Response bug_report(Request *request, const char *name) {
  g_autoptr(GPtrArray) verdicts =
      request_open(request, NULL) ? request_probe_as(request, name, NULL, TRUE, NULL) : NULL;
  const ProbeVerdict *first = verdicts ? verdicts->pdata[0] : NULL;
  char *markdown = first ? notes_report(request->db, first->probe, first->content) : NULL;
  if (!markdown)
    return response_error(MHD_HTTP_NOT_FOUND, "it has no report yet; `cubisect report` writes one");
  return (Response){MHD_HTTP_OK, "text/plain; charset=utf-8", markdown};
}

static gboolean is_utf8(const char *path, GHashTable *params) {
  g_autoptr(GList) values = g_hash_table_get_values(params);
  for (const GList *value = values; value; value = value->next)
    if (value->data && !g_utf8_validate(value->data, -1, NULL))
      return FALSE;
  return g_utf8_validate(path, -1, NULL);
}

Response routes_answer(Request *request, const char *path, GHashTable *params) {
  if (!is_utf8(path, params))
    return response_error(MHD_HTTP_BAD_REQUEST, "the address is not UTF-8");
  if (!strcmp(path, "/style.css"))
    return (Response){MHD_HTTP_OK, "text/css; charset=utf-8",
                      g_strdup(asset_text("web/assets/style.css"))};
  if (!strcmp(path, "/healthz"))
    return monitor_health(request);
  if (!strcmp(path, "/metrics"))
    return monitor_metrics(request);
  if (!strcmp(path, "/feed.atom"))
    return feed_answer(request);
  g_autofree char *reported = text_capture("\\A/probes/([^/]+)/report\\.md\\z", path, 1);
  if (reported)
    return bug_report(request, reported);
  g_autofree char *badge = text_capture("\\A/(?:probes/([^/]+)/)?badge\\.svg\\z", path, 1);
  if (badge)
    return monitor_badge(request, badge);
  const gboolean as_json = g_str_has_prefix(path, "/api/");
  for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++) {
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(text_regex(route->pattern), path + (as_json ? strlen("/api") : 0), 0,
                       &match) ||
        !(as_json || route->draw))
      continue;
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    request->path = path;
    request->malformed = FALSE;
    request->params = params;
    request->names = groups + 1;
    request->refusal = MHD_HTTP_INTERNAL_SERVER_ERROR;
    return answer(request, route, as_json);
  }
  return response_error(MHD_HTTP_NOT_FOUND, "there is nothing at this address");
}
