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
