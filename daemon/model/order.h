// The known versions of an axis, oldest first. Commits have no order but this one.
#pragma once

#include "base/common.h"

typedef struct {
  GPtrArray *versions;
  GHashTable *ranks;   // version -> its position, from 1
  gboolean is_guessed; // the names do not tell the order, so it can give no boundary
} Order;

// Takes `versions`. An order is shared by counting references, and never changes once it is.
Order *order_new(GPtrArray *versions);
Order *order_ref(Order *order);
void order_unref(Order *order);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Order, order_unref)

gboolean order_has(const Order *order, const char *version);

// The known versions after `low` and before `high`, which need not be known themselves.
GPtrArray *order_between(const Order *order, const char *low, const char *high);

// By position; by name unless both are known.
int order_compare(const Order *order, const char *a, const char *b);
void order_sort(const Order *order, GPtrArray *versions);
