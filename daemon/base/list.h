// Lists of strings: GPtrArrays that own their items.
#pragma once

#include <glib.h>

// Runs the body once for each item of a GPtrArray, declaring `Type *item`.
#define FOR_EACH(Type, item, array)                                                                \
  for (Type **item##_at = (Type **)(array)->pdata, *item = NULL;                                   \
       item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at, 1);  \
       item##_at++)

// An array that frees its items with `free_item`.
#define LIST_OF(free_item) g_ptr_array_new_with_free_func((GDestroyNotify)(free_item))

// A struct on the heap with these initialisers, such as an item for one of those arrays.
#define STRUCT_NEW(Type, ...) ((Type *)g_memdup2(&(Type){__VA_ARGS__}, sizeof(Type)))

// Removes each item of a GPtrArray for which `condition` holds. It may name `Type *item`.
#define REMOVE_IF(Type, item, array, condition)                                                    \
  for (guint item##_index = (array)->len; item##_index-- > 0;) {                                   \
    const Type *item = (array)->pdata[item##_index];                                               \
    if (condition)                                                                                 \
      g_ptr_array_remove_index(array, item##_index);                                               \
  }

// A hash table that owns its keys, which are strings. `free_value` may be NULL.
#define TABLE_OF(free_value)                                                                       \
  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)(free_value))

// g_free() and g_ptr_array_unref() on each argument, in order.
#define FREE_ALL(...) RELEASE_EACH(g_free, __VA_ARGS__)
#define UNREF_LISTS(...) RELEASE_EACH(g_ptr_array_unref, __VA_ARGS__)
#define RELEASE_EACH(release, ...)                                                                 \
  release_each((GDestroyNotify)release, (gpointer[]){__VA_ARGS__},                                 \
               G_N_ELEMENTS(((gpointer[]){__VA_ARGS__})))
void release_each(GDestroyNotify release, gpointer const *items, size_t count);

// What a function's `format` and the arguments after it print, for the caller to free.
#define FORMATTED(format)                                                                          \
  ({                                                                                               \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    char *formatted = g_strdup_vprintf(format, args);                                              \
    va_end(args);                                                                                  \
    formatted;                                                                                     \
  })

// An array of one item, which it does not own.
GPtrArray *list_of_one(gconstpointer item);

GPtrArray *list_new(void);
GPtrArray *list_copy(const GPtrArray *list);
void list_add(GPtrArray *list, const char *text);
void list_add_once(GPtrArray *list, const char *text);
void list_addf(GPtrArray *list, const char *format, ...) G_GNUC_PRINTF(2, 3);
void list_extend(GPtrArray *list, const GPtrArray *more);
gboolean list_has(const GPtrArray *list, const char *text);
void list_sort(GPtrArray *list, int (*compare)(const char *, const char *));

// The non-empty pieces of `text` between any of `separators`. NULL text gives an empty list.
GPtrArray *list_split(const char *text, const char *separators);

// The caller frees the result.
char *list_join(const GPtrArray *list, const char *separator);

// The list as a shell would need it typed. The caller frees the result.
char *list_quote(const GPtrArray *list);
