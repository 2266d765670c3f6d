#include "model/at_option.h"

json_t *at_option_read(char *const *typed, GError **error) {
  g_autoptr(json_t) at = json_object();
  for (; typed && *typed; typed++) {
    const char *equals = strchr(*typed, '=');
    if (!equals || equals == *typed || !equals[1])
      return error_null(error, "--at takes AXIS=VERSION, such as toolkit=12.4, not '%s'", *typed);
    g_autofree char *axis = g_strstrip(g_ascii_strdown(*typed, equals - *typed));
    const char *earlier = json_string_value(json_object_get(at, axis));
    g_autofree char *versions = g_strjoin(",", equals + 1, earlier, NULL);
    json_object_set_new_nocheck(at, axis, json_text(versions));
  }
  return g_steal_pointer(&at);
}
