#include "web/address.h"

char *address_of(const char *pattern, ...) {
  GString *address = g_string_new("");
  va_list args;
  va_start(args, pattern);
  for (const char *hole; (hole = strstr(pattern, "%s")); pattern = hole + 2) {
    g_string_append_len(address, pattern, hole - pattern);
    g_string_append_uri_escaped(address, va_arg(args, const char *), NULL, FALSE);
  }
  va_end(args);
  return g_string_free(g_string_append(address, pattern), FALSE);
}

void address_add(GString *address, const char *name, const char *value) {
  if (!*value)
    return;
  g_string_append_printf(address, "%c%s=", strchr(address->str, '?') ? '&' : '?', name);
  g_string_append_uri_escaped(address, value, NULL, FALSE);
}

// A page is a directory's index, so that a static host answers the same address as the server.
// Cells are too many for a directory each.
char *address_file(const char *address) {
  const char *query = strchr(address, '?');
  g_autofree char *path = g_uri_unescape_segment(address, query, NULL);
  if (text_matches("\\A(style\\.css|feed\\.atom|(.*/)?badge\\.svg|probes/.+/report\\.md)\\z", path))
    return g_steal_pointer(&path);
  if (g_str_has_prefix(path, "cells/"))
    return g_strconcat(path, ".html", NULL);
  g_autofree char *name = g_strdelimit(g_strdup(query ? query + 1 : "index"), "&%", '_');
  return g_strconcat(path, *path ? "/" : "", name,
                     g_str_has_prefix(path, "api/") ? ".json" : ".html", NULL);
}
