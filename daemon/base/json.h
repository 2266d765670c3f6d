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
