#include "web/routes.h"

#include "base/assets.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/board.h"
#include "web/page.h"

#include <microhttpd.h>
#include <string.h>

static Response json_response(unsigned status, json_t *json) {
  g_autoptr(json_t) owned = json;
  g_autofree char *text = json_dumps(owned, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
  return (Response){status, "application/json", g_strconcat(text, "\n", NULL)};
}

Response routes_refuse(unsigned status, const char *message) {
  return json_response(status, json_pack("{so}", "error", json_text(message)));
}

static Response first_bad(const Site *site, const char *name, const char *axis) {
  const BoardQuery query = {.probes_dir = site->probes_dir, .axis = axis, .names_only = TRUE};
  g_autoptr(GError) error = NULL;
  gboolean unknown = FALSE;
  g_autoptr(Db) db = db_open(site->home->database, DB_READ, &error);
  g_autoptr(GPtrArray) entries =
      db ? board_probe(db, site->home, &query, name, &unknown, &error) : NULL;
  if (!entries)
    return routes_refuse(unknown ? MHD_HTTP_NOT_FOUND : MHD_HTTP_INTERNAL_SERVER_ERROR,
                         error->message);
  return json_response(MHD_HTTP_OK, board_json(entries));
}

static Response front_page(const Site *site) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) problems = list_new();
  g_autoptr(Db) db = db_open(site->home->database, DB_READ, &error);
  g_autoptr(GPtrArray) entries =
      db ? board_all(db, site->home, site->probes_dir, problems, &error) : NULL;
  if (!entries)
    return routes_refuse(MHD_HTTP_INTERNAL_SERVER_ERROR, error->message);
  return (Response){MHD_HTTP_OK, "text/html; charset=utf-8", page_matrix(entries, problems)};
}

Response routes_answer(const Site *site, const char *path, const char *axis) {
  if (!g_utf8_validate(path, -1, NULL) || (axis && !g_utf8_validate(axis, -1, NULL)))
    return routes_refuse(MHD_HTTP_BAD_REQUEST, "the address is not UTF-8");
  if (!strcmp(path, "/"))
    return front_page(site);
  if (!strcmp(path, "/style.css"))
    return (Response){MHD_HTTP_OK, "text/css; charset=utf-8",
                      g_strdup(asset_text("web/assets/style.css"))};
  g_autofree char *name = text_capture("\\A/api/probes/([^/]+)/first-bad\\z", path, 1);
  if (name)
    return first_bad(site, name, axis);
  return routes_refuse(MHD_HTTP_NOT_FOUND, "there is nothing at this address");
}
