#include "model/order.h"

#include "model/version.h"

Order *order_new(GPtrArray *versions) {
  Order *order = g_atomic_rc_box_new0(Order);
  *order = (Order){.versions = versions, .ranks = g_hash_table_new(g_str_hash, g_str_equal)};
  for (guint i = 0; i < versions->len; i++)
    g_hash_table_insert(order->ranks, versions->pdata[i], GUINT_TO_POINTER(i + 1));
  return order;
}

Order *order_ref(Order *order) { return g_atomic_rc_box_acquire(order); }

static void clear(gpointer data) {
  Order *order = data;
  g_hash_table_unref(order->ranks);
  g_ptr_array_unref(order->versions);
}

void order_unref(Order *order) {
  if (order)
    g_atomic_rc_box_release_full(order, clear);
}

static guint rank_of(const Order *order, const char *version) {
  return GPOINTER_TO_UINT(g_hash_table_lookup(order->ranks, version));
}

gboolean order_has(const Order *order, const char *version) { return rank_of(order, version) != 0; }

int order_compare(const Order *order, const char *a, const char *b) {
  const guint x = rank_of(order, a), y = rank_of(order, b);
  return x && y ? (x > y) - (x < y) : version_compare(a, b);
}

static int compare_items(gconstpointer a, gconstpointer b, gpointer order) {
  return order_compare(order, *(char *const *)a, *(char *const *)b);
}

void order_sort(const Order *order, GPtrArray *versions) {
  g_ptr_array_sort_with_data(versions, compare_items, (gpointer)order);
}

GPtrArray *order_between(const Order *order, const char *low, const char *high) {
  GPtrArray *between = list_new();
  const guint end = order_has(order, high) ? rank_of(order, high) : order->versions->len;
  for (guint i = rank_of(order, low); i < end; i++) {
    const char *version = order->versions->pdata[i];
    if (order_compare(order, low, version) < 0 && order_compare(order, version, high) < 0)
      list_add(between, version);
  }
  return between;
}
