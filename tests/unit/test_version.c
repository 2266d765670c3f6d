// Version order, by example and as a property.
#include "model/requirement.h"
#include "model/version.h"

static int sign(int value) { return (value > 0) - (value < 0); }

// `names` are separated by spaces, oldest first.
static void check_order(const char *names) {
  g_auto(GStrv) sorted = g_strsplit(names, " ", 0);
  for (int i = 0; sorted[i]; i++) {
    for (int j = 0; sorted[j]; j++)
      if (sign(version_compare(sorted[i], sorted[j])) != sign(i - j))
        g_error("%s and %s are in the wrong order", sorted[i], sorted[j]);
    if (i && !version_order_is_clear(sorted[i - 1], sorted[i]))
      g_error("the order of %s and %s is not clear", sorted[i - 1], sorted[i]);
  }
}

static void known_order(void) {
  static const char *const lists[] = {
      "1.0.dev3 1.0a2 1.0b1 1.0rc1 1.0rc10 1.0 1.0.post1 1.0.1 9.2 12.4.99 12.4.131 12.10 13.1.80",
      "v1.9 1.10 release-1.11 2.0-dev 2.0-alpha 2.0-beta 2.0-beta.2 2.0.0-RC1 2.0~rc2 V2.0 main",
      "1.0-SNAPSHOT 1.0-preview 1.0 1.0-2 1.0-10 1.0.1 1.0.2 1.0.2a 1.0.2b 1.0.10",
      "v1.0 v1.0-9-gf3a9c21 v1.0-10-g0b77e1d v1.0-11-g1234567 v1.1",
      "1.1.dev20260411 1.1a20260102 1.1a20260103 1.1",
      "1.8.1-20270105 1.9-f3a9c21-20261230 1.9-9999999-20261231 1.9-0b77e1d-20270101",
      "n-f3a9c21-20261230 n-0b77e1d-20261231 n-1234567-20270101 n-9ac0f44-20270102",
      "main-2026-12-30 fix_20261231 2027.01.01 2027-1-9 2027-01-10 nightly-2027-11-2",
      "20261230 202612300900 202612302100 20261231a 20261231b",
      "20261230T0900-f3a9c21 20261230T2100-0b77e1d 20261231T0100-9ac0f44",
      "build-99-20261230 build-100-20261230 build-1-20261231",
      "nightly-9 nightly-10 nightly-2026 nightly-1234567",
      "f3a9c21-9 0b77e1d-10",
      "r9 10 build-11",
      "2024.1 2024.9.3 2024.10.15 2025.1",
      "mylib-1.9-linux-x86_64 mylib-1.10-linux-x86_64 1.11",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    check_order(lists[i]);
}

static void unclear_order(void) {
  static const char *const pairs[][2] = {
      {"0b77e1d", "f3a9c21"},
      {"1234567", "f3a9c21"},
      {"f3a9c21-9", "1234567-8"},
      {"new", "old"},
      {"1.0", "tmp"},
      {"latest", "main"},
      {"1.0", "v1.0"},
      {"1.0-debug", "1.0-release"},
      {"docs-9", "lib-8"},
      {"2.0", "nightly-20261230"},
      {"n-0b77e1d-20261230", "n-f3a9c21-20261230"},
      {"01-02-2027", "30-12-2026"},
      {"01.02.2027", "30.12.2026"},
      {"01022027", "30122026"},
      {"1Jan2027", "30Nov2026"},
      {"2026-Dec-30", "2026-Nov-30"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
    const gboolean is_sorted = version_compare(pairs[i][0], pairs[i][1]) < 0;
    if (version_order_is_clear(pairs[i][!is_sorted], pairs[i][is_sorted]))
      g_error("the order of %s and %s is taken for clear", pairs[i][0], pairs[i][1]);
  }
}

static char *random_version(GRand *random) {
  static const char *const pieces[] = {"0", "1",   "2", "10", "01", ".",        ".",      "rc",
                                       "a", "dev", "-", "x",  "v",  "20261230", "f3a9c21"};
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
  g_assert_true(holds("lib<=2.0", "v2.0.1"));
  g_assert_null(requirement_parse("sm=>90"));
}

static void drivers_named_by_level(void) {
  g_assert_true(holds("driver>=570", "cuda-12.8"));
  g_assert_false(holds("driver>=575", "cuda-12.8"));
  g_assert_true(holds("driver<575.51", "cuda-12.8"));
  g_assert_false(holds("driver>=570.124", "cuda-12.8"));
  g_assert_false(holds("driver<570.124", "cuda-12.8"));
  g_assert_true(holds("driver>=cuda-12.6", "cuda-12.8"));
  g_assert_false(holds("driver>=cuda-12.9", "cuda-12.8"));
  g_assert_true(holds("driver>=580", "cuda-40.0"));
  g_assert_false(holds("driver>=9000", "cuda-40.0"));
  g_assert_false(holds("driver<9000", "cuda-40.0"));
  g_assert_false(holds("driver>=580", "unknown"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/version/known-order", known_order);
  g_test_add_func("/version/unclear-order", unclear_order);
  g_test_add_func("/version/drivers-named-by-level", drivers_named_by_level);
  g_test_add_func("/version/total-order", total_order);
  g_test_add_func("/version/requirements", requirements);
  return g_test_run();
}
