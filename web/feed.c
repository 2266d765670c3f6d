#include "web/feed.h"

#include "base/digest.h"
#include "base/download.h"
#include "db/changes.h"
#include "web/address.h"

#include <microhttpd.h>

enum { MOST_ENTRIES = 100, FEED_DAYS = 90 };

// Each argument is escaped.
G_GNUC_PRINTF(2, 3) static void add(GString *feed, const char *markup, ...) {
  va_list args;
  va_start(args, markup);
  g_autofree char *piece = g_markup_vprintf_escaped(markup, args);
  va_end(args);
  g_string_append(feed, piece);
}

static void add_entry(GString *feed, const Request *request, const Change *change,
                      const char *root) {
  g_autoptr(json_t) json = change_json(change);
  request_redact(request, json);
  g_autofree char *heading = change_heading(change);
  g_autofree char *words = g_strdup_printf(
      "%s: %s%s%s\n%s", change->list, json_get_text(json, "summary"),
      *change->conditions ? "\n" : "", change->conditions, json_get_text(json, "error"));
  g_autofree char *title = g_strdup_printf("%s: %s", heading, change->probe);
  g_autofree char *clean_title = text_for_xml(title);
  g_autofree char *clean_words = text_for_xml(words);
  g_autofree char *page = address_of("probes/%s", change->probe);
  add(feed,
      "<entry><id>urn:cubisect:%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT
      "</id><title>%s</title><updated>%s</updated>"
      "<link href=\"%s%s\"/><content>%s</content></entry>\n",
      change->at, change->id, clean_title, json_get_text(json, "at"), root, page, clean_words);
}

Response feed_answer(Request *request) {
  g_autoptr(GError) error = NULL;
  const gint64 now = g_get_real_time();
  g_autoptr(GPtrArray) changes =
      request_open(request, &error)
          ? changes_news(request->db, NULL, now - FEED_DAYS * G_TIME_SPAN_DAY)
          : NULL;
  if (!changes || !db_check(request->db, &error))
    return response_error(MHD_HTTP_INTERNAL_SERVER_ERROR, error->message);
  const Home *home = request->site->home;
  const char *configured = config_get(home->config, NULL, "public-url");
  g_autofree char *public = configured ? download_public_url(configured) : NULL;
  g_autofree char *root =
      public ? g_strconcat(public, g_str_has_suffix(public, "/") ? "" : "/", NULL) : g_strdup("");
  g_autofree char *id = digest_bytes(home->data, strlen(home->data));
  g_autoptr(json_t) updated = json_time(changes->len ? ((Change *)changes->pdata[0])->at : now);
  GString *feed = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
  add(feed,
      "<feed "
      "xmlns=\"http://www.w3.org/2005/Atom\"><id>urn:cubisect:%.16s</id><title>cubisect</title>"
      "<author><name>cubisect</name></author><updated>%s</updated>\n",
      id, json_string_value(updated));
  for (guint i = 0; i < MIN(changes->len, MOST_ENTRIES); i++)
    add_entry(feed, request, changes->pdata[i], root);
  g_string_append(feed, "</feed>\n");
  return (Response){MHD_HTTP_OK, "application/atom+xml; charset=utf-8", g_string_free(feed, FALSE)};
}
