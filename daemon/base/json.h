// Jansson with GLib's habits: g_autoptr, g_free, and getters that never give NULL text.
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// A JSON string with invalid UTF-8 replaced, or null for NULL.
json_t *json_text(const char *text);
json_t *json_text_or_null(const char *text); // "" too is null
json_t *json_list(const GPtrArray *strings);

// Microseconds since 1970 as ISO 8601 in UTC, or null for 0.
json_t *json_time(gint64 time);

// Adds to a member that is a count.
void json_count(json_t *object, const char *key, gint64 more);

// Absent members read as "", 0 and FALSE. The text belongs to `object`.
const char *json_get_text(const json_t *object, const char *key);
double json_get_number(const json_t *object, const char *key);
gint64 json_get_integer(const json_t *object, const char *key);
gboolean json_get_flag(const json_t *object, const char *key);

// The strings of an array member, as a new list.
GPtrArray *json_get_list(const json_t *object, const char *key);

// One line with sorted keys, so equal values give equal text. The caller frees it.
char *json_line(const json_t *value);

// Writes the file whole or not at all.
gboolean json_save(const json_t *value, const char *path, GError **error);

// Runs the body once for each item of an array member, declaring `json_t *item`.
#define FOR_JSON(item, object, key)                                                                \
  for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                     \
    for (json_t * item; (item = json_array_get(json_object_get(object, key), item##_index));       \
         item##_index++)

// Runs the body once for each member of an object, declaring its `key` and its `value`.
#define FOR_MEMBER(key, value, object)                                                             \
  for (json_t *key##_object = (json_t *)(object), *value G_GNUC_UNUSED; key##_object;              \
       key##_object = NULL)                                                                        \
    for (const char *key = json_object_iter_key(json_object_iter(key##_object));                   \
         key && (value = json_object_iter_value(json_object_key_to_iter(key)));                    \
         key = json_object_iter_key(                                                               \
             json_object_iter_next(key##_object, json_object_key_to_iter(key))))

// The length of an array member.
static inline size_t json_get_length(const json_t *object, const char *key) {
  return json_array_size(json_object_get(object, key));
}

static inline gboolean json_says(const json_t *object, const char *key, const char *text) {
  return !g_strcmp0(json_get_text(object, key), text);
}
