#include "model/at_option.h"

#include "base/error.h"

#include <string.h>

gboolean at_option_split(const char *typed, char **axis, char **versions, GError **error) {
  const char *equals = strchr(typed, '=');
  if (!equals || equals == typed || !equals[1]) {
    error_set(error, "--at takes AXIS=VERSION, such as toolkit=12.4, not '%s'", typed);
    return FALSE;
  }
  *axis = g_strstrip(g_ascii_strdown(typed, equals - typed));
  *versions = g_strdup(equals + 1);
  return TRUE;
}

GHashTable *at_option_read(char *const *at, GError **error) {
  g_autoptr(GHashTable) by_axis = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  for (; at && *at; at++) {
    char *axis = NULL;
    g_autofree char *versions = NULL;
    if (!at_option_split(*at, &axis, &versions, error))
      return NULL;
    const char *earlier = g_hash_table_lookup(by_axis, axis);
    g_hash_table_replace(by_axis, axis, g_strjoin(",", versions, earlier, NULL));
  }
  return g_steal_pointer(&by_axis);
}
