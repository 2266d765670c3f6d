// Version order, by example and as a property.
#include "model/requirement.h"
#include "model/version.h"

static int sign(int value) { return (value > 0) - (value < 0); }

static void known_order(void) {
  static const char *const sorted[] = {"1.0.dev3", "1.0a2",    "1.0b1",     "1.0rc1",
                                       "1.0rc10",  "1.0",      "1.0.post1", "1.0.1",
                                       "9.2",      "12.4.99",  "12.4.131",  "12.10",
                                       "13.1.80",  "13.1.115", "nightly-9", "nightly-10"};
  for (int i = 0; i < (int)G_N_ELEMENTS(sorted); i++)
    for (int j = 0; j < (int)G_N_ELEMENTS(sorted); j++)
      g_assert_cmpint(sign(version_compare(sorted[i], sorted[j])), ==, sign(i - j));
}

static char *random_version(GRand *random) {
  static const char *const pieces[] = {"0", "1",  "2", "10",  "01", ".",
                                       ".", "rc", "a", "dev", "-",  "x"};
  GString *text = g_string_new(NULL);
  for (int n = g_rand_int_range(random, 0, 6); n > 0; n--)
    g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
  return g_string_free(text, FALSE);
}

static void total_order(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 30000; round++) {
    g_autofree char *a = random_version(random);
    g_autofree char *b = random_version(random);
    g_autofree char *c = random_version(random);
    g_assert_cmpint(sign(version_compare(a, b)), ==, -sign(version_compare(b, a)));
    g_assert_true((version_compare(a, b) == 0) == g_str_equal(a, b));
    if (version_compare(a, b) < 0 && version_compare(b, c) < 0 && version_compare(a, c) >= 0)
      g_error("'%s' < '%s' < '%s', but not the first below the last", a, b, c);
  }
}

static gboolean holds(const char *text, const char *value) {
  g_autoptr(Requirement) requirement = requirement_parse(text);
  return requirement_holds(requirement, value);
}

static void requirements(void) {
  g_assert_true(holds("toolkit<=12.4", "12.4.131"));
  g_assert_false(holds("toolkit>12.4", "12.4.131"));
  g_assert_false(holds("toolkit=12.1", "12.10.5"));
  g_assert_true(holds("toolkit!=12.1", "12.2.140"));
  g_assert_true(holds("sm>=90", "120"));
  g_assert_false(holds("SM>=sm_90", "89"));
  g_assert_null(requirement_parse("sm=>90"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/version/known-order", known_order);
  g_test_add_func("/version/total-order", total_order);
  g_test_add_func("/version/requirements", requirements);
  return g_test_run();
}
