#include "base/json.h"

#include "base/files.h"
#include "base/list.h"

#include <string.h>

json_t *json_text(const char *text) {
  if (!text)
    return json_null();
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  return json_string_nocheck(valid);
}

json_t *json_list(const GPtrArray *strings) {
  json_t *array = json_array();
  FOR_EACH (char, text, strings)
    json_array_append_new(array, json_text(text));
  return array;
}

const char *json_get_text(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

double json_get_number(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

gint64 json_get_integer(const json_t *object, const char *key) {
  return json_integer_value(json_object_get(object, key));
}

gboolean json_get_flag(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

GPtrArray *json_get_list(const json_t *object, const char *key) {
  GPtrArray *list = list_new();
  FOR_JSON (item, object, key)
    if (json_is_string(item))
      list_add(list, json_string_value(item));
  return list;
}

char *json_line(const json_t *value) {
  return json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(9));
}

gboolean json_save(const json_t *value, const char *path, GError **error) {
  g_autofree char *text = json_line(value);
  return files_write(path, text, strlen(text), FILES_PLAIN, error);
}

json_t *json_text_or_null(const char *text) { return json_text(text && *text ? text : NULL); }

json_t *json_time(gint64 time) {
  g_autoptr(GDateTime) date = time ? g_date_time_new_from_unix_utc(time / G_USEC_PER_SEC) : NULL;
  g_autofree char *text = date ? g_date_time_format_iso8601(date) : NULL;
  return json_text(text);
}

void json_count(json_t *object, const char *key, gint64 more) {
  json_object_set_new(object, key, json_integer(json_get_integer(object, key) + more));
}
