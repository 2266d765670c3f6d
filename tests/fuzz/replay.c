// The quick form, without libFuzzer: each file as it is, then with seeded damage.
#include "targets.h"

#include <glib.h>

enum { MUTANTS = 100 };

static void damage(GString *text, GRand *random) {
  const gint at = g_rand_int_range(random, 0, (gint)text->len + 1);
  const gint length = g_rand_int_range(random, 0, MIN((gint)text->len - at, 24) + 1);
  g_autofree char *piece = g_strndup(text->str + at, (gsize)length);
  if (g_rand_boolean(random))
    g_string_erase(text, at, length);
  if (g_rand_boolean(random))
    g_string_insert(text, g_rand_int_range(random, 0, (gint)text->len + 1), piece);
  else
    g_string_insert_c(text, at, (char)g_rand_int(random));
}

int main(int argc, char **argv) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int i = 1; i < argc; i++) {
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(argv[i], &bytes, &size, NULL));
    for (int mutant = 0; mutant < MUTANTS; mutant++) {
      g_autoptr(GString) text = g_string_new_len(bytes, (gssize)size);
      for (int edits = (mutant + 24) / 25; edits > 0; edits--)
        damage(text, random);
      LLVMFuzzerTestOneInput((const uint8_t *)text->str, text->len);
    }
  }
  return 0;
}
