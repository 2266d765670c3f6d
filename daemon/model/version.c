#include "model/version.h"

#include "base/text.h"

#include <string.h>

// What follows a shared start decides: a pre-release tag, then the end, another tag, a further
// number.
static int rank_of_rest(const char *rest) {
  if (!*rest)
    return 0;
  if (g_ascii_isdigit(rest[*rest == '.']))
    return 2;
  if (!g_ascii_isalpha(rest[strchr("._-", *rest) != NULL])) // the common case, and quick
    return 1;
  if (text_matches("(?i)^[._-]?dev\\d", rest))
    return -2;
  return text_matches("(?i)^[._-]?(alpha|beta|pre|rc|a|b)[.]?\\d", rest) ? -1 : 1;
}

static int compare_numbers(const char **a, const char **b) {
  const char *x = *a + strspn(*a, "0"), *y = *b + strspn(*b, "0");
  const size_t x_digits = strspn(x, G_CSET_DIGITS), y_digits = strspn(y, G_CSET_DIGITS);
  *a = x + x_digits;
  *b = y + y_digits;
  if (x_digits != y_digits)
    return x_digits < y_digits ? -1 : 1;
  return strncmp(x, y, x_digits);
}

int version_compare(const char *a, const char *b) {
  const char *x = a, *y = b;
  while (*x || *y) {
    if (g_ascii_isdigit(*x) && g_ascii_isdigit(*y)) {
      int order = compare_numbers(&x, &y);
      if (!order)
        order = rank_of_rest(x) - rank_of_rest(y);
      if (order)
        return order;
    } else if (*x != *y) {
      return (guchar)*x - (guchar)*y;
    } else {
      x++;
      y++;
    }
  }
  return strcmp(a, b);
}

gboolean version_within(const char *version, const char *prefix) {
  const size_t length = strlen(prefix);
  return !strncmp(version, prefix, length) && (!version[length] || version[length] == '.');
}

int version_compare_bound(const char *version, const char *bound) {
  return version_within(version, bound) ? 0 : version_compare(version, bound);
}

char *version_clean(const char *typed) {
  g_autofree char *valid = g_strstrip(g_utf8_make_valid(typed, -1));
  char *bare = text_capture("(?i)^(?:(?:cuda|nvcc|nvrtc)[-_ ]?)?v?(\\d.*)$", valid, 1);
  return bare ? bare : g_steal_pointer(&valid);
}
