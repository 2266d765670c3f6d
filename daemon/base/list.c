#include "base/list.h"

#include <string.h>

GPtrArray *list_new(void) { return LIST_OF(g_free); }

void list_add(GPtrArray *list, const char *text) { g_ptr_array_add(list, g_strdup(text)); }

void list_add_once(GPtrArray *list, const char *text) {
  if (!list_has(list, text))
    list_add(list, text);
}

void list_addf(GPtrArray *list, const char *format, ...) {
  g_ptr_array_add(list, FORMATTED(format));
}

void list_extend(GPtrArray *list, const GPtrArray *more) {
  FOR_EACH (char, text, more)
    list_add(list, text);
}

gboolean list_has(const GPtrArray *list, const char *text) {
  return g_ptr_array_find_with_equal_func((GPtrArray *)list, text, g_str_equal, NULL);
}

static int compare_items(gconstpointer a, gconstpointer b, gpointer compare) {
  return (*(int (**)(const char *, const char *))compare)(*(char *const *)a, *(char *const *)b);
}

void list_sort(GPtrArray *list, int (*compare)(const char *, const char *)) {
  g_ptr_array_sort_with_data(list, compare_items, (gpointer)&compare);
}

GPtrArray *list_split(const char *text, const char *separators) {
  GPtrArray *list = list_new();
  for (const char *at = text; at && *at;) {
    const size_t length = strcspn(at, separators);
    if (length)
      g_ptr_array_add(list, g_strndup(at, length));
    at += length ? length : 1;
  }
  return list;
}

char *list_join(const GPtrArray *list, const char *separator) {
  GString *joined = g_string_new(NULL);
  for (guint i = 0; i < list->len; i++) {
    g_string_append(joined, i ? separator : "");
    g_string_append(joined, list->pdata[i]);
  }
  return g_string_free(joined, FALSE);
}

char *list_quote(const GPtrArray *list) {
  static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,/:@%";
  g_autoptr(GPtrArray) words = list_new();
  FOR_EACH (char, word, list)
    g_ptr_array_add(words,
                    *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word));
  return list_join(words, " ");
}

GPtrArray *list_copy(const GPtrArray *list) {
  GPtrArray *copy = list_new();
  list_extend(copy, list);
  return copy;
}

void release_each(GDestroyNotify release, gpointer const *items, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (items[i])
      release(items[i]);
}

GPtrArray *list_of_one(gconstpointer item) {
  GPtrArray *one = g_ptr_array_new();
  g_ptr_array_add(one, (gpointer)item);
  return one;
}
