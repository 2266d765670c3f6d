#include "web/html.h"

#include "web/response.h"

Page *page_new(Request *request) {
  GString *root = g_string_new("");
  g_autofree char *address = g_uri_escape_string(request->path + 1, "/", FALSE);
  g_autofree char *place = request->links ? address_file(address) : g_strdup(address);
  for (const char *at = place; (at = strchr(at, '/')); at++)
    g_string_append(root, "../");
  return STRUCT_NEW(Page, .html = g_string_new(""), .request = request,
                    .exported = request->links != NULL, .root = g_string_free(root, FALSE),
                    .texts = g_string_chunk_new(4096));
}

void put(Page *page, const char *format, ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *piece = g_markup_vprintf_escaped(format, args);
  va_end(args);
  g_string_append(page->html, piece);
}

void put_members(Page *page, const json_t *object, const char *markup) {
  for (const char *open; (open = strchr(markup, '{')); markup = strchr(open, '}') + 1) {
    g_autofree char *key = g_strndup(open + 1, strcspn(open + 1, "}"));
    g_string_append_len(page->html, markup, open - markup);
    if (json_is_integer(json_object_get(object, key)))
      put(page, "%" G_GINT64_FORMAT, json_get_integer(object, key));
    else
      put(page, "%s", json_get_text(object, key));
  }
  g_string_append(page->html, markup);
}

const char *page_keep(Page *page, char *text) {
  g_autofree char *owned = text;
  return g_string_chunk_insert(page->texts, owned);
}

const char *page_href(Page *page, const char *address) {
  if (!page->exported) {
    // An empty link, or a query alone, would lead to this page and not to the front page.
    const gboolean bare = !*page->root && (!*address || *address == '?');
    return page_keep(page, g_strconcat(bare ? "./" : page->root, address, NULL));
  }
  list_add(page->request->links, address);
  g_autofree char *file = address_file(address);
  g_autofree char *encoded = g_uri_escape_string(file, "/", FALSE);
  return page_keep(page, g_strconcat(page->root, encoded, NULL));
}

static void put_head(Page *page, gboolean refreshing) {
  put(page, "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">");
  if (page->exported)
    put(page, "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">", RESPONSE_POLICY);
  put(page, "<link rel=\"alternate\" type=\"application/atom+xml\" href=\"%s\">",
      page_href(page, "feed.atom"));
  if (refreshing)
    put(page, "<meta http-equiv=\"refresh\" content=\"%u\">", page->refresh);
  put(page,
      "<title>%s%scubisect</title><link rel=\"icon\" href=\"data:,\">"
      "<link rel=\"stylesheet\" href=\"%s\"></head>\n<body>"
      "<a class=\"skip-link\" href=\"#main\">Skip to the content</a>",
      page->title ? page->title : "", page->title ? " · " : "", page_href(page, "style.css"));
  put(page,
      "<header><nav aria-label=\"Website\"><a class=\"brand\" href=\"%s\">cubisect</a>"
      "<a href=\"%s#matrix\">Matrix</a><a href=\"%s\">Versions</a><a href=\"%s\">Known bugs</a>",
      page_href(page, ""), page_href(page, ""), page_href(page, "versions"),
      page_href(page, "known"));
  if (refreshing)
    put(page, "<a class=\"pause\" href=\"?refresh=off\">Pause updates</a>");
  put(page, "</nav></header>\n<main id=\"main\">\n");
}

char *page_finish(Page *page, const char *api) {
  g_autoptr(GString) body = page->html;
  page->html = g_string_sized_new(body->len + 2048);
  // A reload would throw away what is being typed into a filter.
  put_head(page, page->refresh && !page->exported && !g_hash_table_size(page->request->params));
  g_string_append(page->html, body->str);
  put(page, "</main>\n<footer>cubisect %s", CUBISECT_VERSION);
  if (api)
    put(page, " · <a href=\"%s\">This page as JSON</a>", page_href(page, api));
  put(page, " · <a href=\"%s\">Badge</a>", page_href(page, "badge.svg"));
  put(page, " · <a href=\"%s\">Feed</a>", page_href(page, "feed.atom"));
  put(page, "</footer></body></html>\n");
  char *document = g_string_free(page->html, FALSE);
  g_string_chunk_free(page->texts);
  g_free(page->root);
  g_free(page);
  return document;
}

const char *page_cell_href(Page *page, gint64 cell) {
  return page_href(page, page_keep(page, g_strdup_printf("cells/%" G_GINT64_FORMAT, cell)));
}

const char *page_name(Page *page, const char *probe, const char *variant) {
  return strcmp(variant, "default") ? page_keep(page, g_strconcat(probe, ":", variant, NULL))
                                    : probe;
}

void put_probe_link(Page *page, const json_t *item) {
  const char *probe = json_get_text(item, "probe");
  put(page, "<a class=\"name\" href=\"%s\">%s</a>", HREF(page, "probes/%s", probe),
      page_name(page, probe, json_get_text(item, "variant")));
}

void put_time(Page *page, const char *time) {
  g_autoptr(GDateTime) utc = g_date_time_new_from_iso8601(time, NULL);
  g_autoptr(GDateTime) local = utc ? g_date_time_to_local(utc) : NULL;
  g_autofree char *words = local ? g_date_time_format(local, "%a %F %R %Z") : NULL;
  if (words)
    put(page, "<time datetime=\"%s\">%s</time>", time, words);
}

void put_status(Page *page, const char *word) {
  put(page, "<span class=\"status %s\">%s</span>", word, word);
}

void put_lines(Page *page, const char *class, const json_t *object, const char *key) {
  if (!json_get_length(object, key))
    return;
  put(page, "<ul class=\"%s\">", class);
  FOR_JSON (line, object, key)
    put(page, "<li>%s</li>", json_string_value(line));
  put(page, "</ul>\n");
}

void put_option(Page *page, const char *value, const char *label, const char *chosen) {
  put(page, "<option value=\"%s\"%s>%s</option>", value, strcmp(value, chosen) ? "" : " selected",
      label);
}
