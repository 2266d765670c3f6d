// The search for guilty sets, against seeded builds whose culprits are known; and the reading of
// PTX.
#include "probe/ptx_registers.h"
#include "replay/compare.h"
#include "search/guilty_sets.h"

typedef struct {
  GPtrArray *sets;     // each fails when all of it is bad
  const char *tied[2]; // these link only on the same side; or NULL
  guint mixes;
} Build;

static MixResult try_mix(const GPtrArray *bad, G_GNUC_UNUSED MixPurpose purpose, gpointer data) {
  Build *build = data;
  build->mixes++;
  if (build->tied[0] && list_has(bad, build->tied[0]) != list_has(bad, build->tied[1]))
    return MIX_UNKNOWN;
  FOR_EACH (GPtrArray, set, build->sets) {
    gboolean is_whole = TRUE;
    FOR_EACH (char, part, set)
      is_whole &= list_has(bad, part);
    if (is_whole)
      return MIX_FAILS;
  }
  return MIX_PASSES;
}

static char *describe(const GPtrArray *sets) {
  g_autoptr(GPtrArray) lines = list_new();
  FOR_EACH (GPtrArray, set, sets) {
    list_sort(set, strcmp);
    g_ptr_array_add(lines, list_join(set, "+"));
  }
  list_sort(lines, strcmp);
  return list_join(lines, " ");
}

static void check_build(GRand *random, gboolean has_tie) {
  g_autoptr(GPtrArray) parts = list_new();
  for (int i = g_rand_int_range(random, 12, 200); i > 0; i--)
    list_addf(parts, "%d", i);
  g_autoptr(GPtrArray) unused = list_copy(parts);
  g_autoptr(GPtrArray) sets = LIST_OF(g_ptr_array_unref);
  for (int i = g_rand_int_range(random, 1, 4); i > 0; i--) {
    GPtrArray *set = list_new();
    for (int n = g_rand_int_range(random, 1, 4); n > 0; n--)
      g_ptr_array_add(set, g_ptr_array_steal_index(unused, g_rand_int(random) % unused->len));
    g_ptr_array_add(sets, set);
  }
  Build build = {.sets = sets};
  for (guint i = 0; has_tie && i < 2; i++)
    build.tied[i] = unused->pdata[i ? unused->len - 1 - g_rand_int(random) % 2 : 0];
  g_autoptr(GPtrArray) found = guilty_sets_find(parts, try_mix, &build);
  g_autofree char *wanted = describe(sets);
  g_autofree char *got = found ? describe(found) : NULL;
  if (found || !has_tie) // where mixes do not link it may give up, but it may not be wrong
    g_assert_cmpstr(got, ==, wanted);
  if (!has_tie && !strpbrk(wanted, "+ "))
    g_assert_cmpuint(build.mixes, <=, g_bit_storage(parts->len) + 3);
}

static void test_sets(void) {
  for (guint32 seed = 0; seed < 600; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    check_build(random, seed % 3 == 0);
  }
}

static gboolean differs(const void *wanted, const void *got, size_t size) {
  const Region region = {.header.size = size, .before = (uint32_t *)wanted};
  Comparison comparison = compare_begin(&region, got);
  return compare_next(&comparison, &(size_t){0});
}

#define DIFFERS(Type, wanted, ...) differs(wanted, (Type[]){__VA_ARGS__}, sizeof(wanted))

static void test_rounding(void) {
  const float floats[] = {1.5F, 100, 1e-6F, 0};
  g_assert_false(DIFFERS(float, floats, 1.5000001F, 100, 1.1e-6F, 1e-7F));
  g_assert_true(DIFFERS(float, floats, 1.51F, 100, 1e-6F, 0));
  g_assert_true(DIFFERS(float, floats, -1.5F, 100, 1e-6F, 0));
  const double doubles[] = {0.1, 0.7};
  g_assert_false(DIFFERS(double, doubles, 0.1 + 1e-15, 0.7));
  g_assert_true(DIFFERS(double, doubles, 0.1 + 1e-8, 0.7));
  const int32_t integers[] = {40, -40, 1500, 70000};
  g_assert_true(DIFFERS(int32_t, integers, 41, -40, 1500, 70000));
  g_assert_true(DIFFERS(int32_t, integers, 40, -39, 1500, 70000));
  g_assert_true(DIFFERS(int32_t, integers, 40, -40, 1501, 70000));
  g_assert_true(DIFFERS(int32_t, integers, 40, -40, 1500, 70001));
  const uint32_t index_and_float[] = {7, 0x3f800000};
  g_assert_true(DIFFERS(uint32_t, index_and_float, 8, 0x3f800000));
}

static void check_undefined(const char *body, const char *wanted) {
  g_autofree char *ptx =
      g_strdup_printf(".visible .entry k(.param .u64 p)\n{\n.reg .pred %%p<2>;\n.reg .b32 %%r<9>;\n"
                      "mov.u32 %%r1, %%tid.x;\nsetp.eq.u32 %%p1, %%r1, 0;\n%s\nret;\n}\n",
                      body);
  g_autoptr(GPtrArray) undefined = ptx_registers_undefined(ptx);
  g_autofree char *got = list_join(undefined, ",");
  g_assert_cmpstr(got, ==, wanted);
}

static void test_undefined_registers(void) {
  check_undefined("add.u32 %r2, %r1, 1;\nst.u32 [%r1], %r2;", "");
  check_undefined("add.u32 %r2, %r2, 1;", "k %r2");
  check_undefined("st.u32 [%r3], %r1;", "k %r3");
  check_undefined("@%p1 bra $L1;\nmov.u32 %r2, 1;\n$L1:\nst.u32 [%r1], %r2;", "k %r2");
  check_undefined("@%p1 mov.u32 %r2, 1;\nst.u32 [%r1], %r2;", "k %r2");
  check_undefined("ld.v2.u32 {%r2, %r3}, [%r1];\n$L1:\nadd.u32 %r3, %r3, %r2;\n@%p1 bra $L1;", "");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/guilty/sets", test_sets);
  g_test_add_func("/guilty/rounding", test_rounding);
  g_test_add_func("/guilty/undefined-registers", test_undefined_registers);
  return g_test_run();
}
