// All mixes are linked by one toolkit. It must be one under which the objects of each side behave
// as that side does: otherwise they do not link, or the fault is not in them.
#include "isolate/guilty_files.h"

static void find_workaround(MixedBuild *build, const GPtrArray *sources) {
  // From the least costly. The last turns off the front end's optimiser too.
  static const char *const flags[] = {"-Xptxas=-O1", "-Xptxas=-O0", "-G"};
  Isolation *isolation = build->isolator->isolation;
  g_autofree char *names = list_join(isolation->files, " and ");
  for (size_t i = 0; i < G_N_ELEMENTS(flags) && !isolation->workaround; i++)
    if (mixed_build_try_flag(build, sources, flags[i]) == MIX_PASSES)
      isolation->workaround = g_strdup_printf("Compile %s with %s.", names, flags[i]);
}

typedef struct {
  MixedBuild *build;
  GPtrArray *same; // the sources that are left out of the search
} GuiltyFileSearch;

// Those of the same code go with the rest: they are bad in the build that is to be mended.
static MixResult try_files(const GPtrArray *bad_sources, MixPurpose purpose, gpointer data) {
  const GuiltyFileSearch *search = data;
  g_autoptr(GPtrArray) all = list_copy(bad_sources);
  if (purpose == MIX_MENDED)
    list_extend(all, search->same);
  return mixed_build_try(all, purpose, search->build);
}

static void note_sets(MixedBuild *build, GPtrArray *sets) {
  Isolation *isolation = build->isolator->isolation;
  g_autoptr(GPtrArray) sources = list_new();
  FOR_EACH (GPtrArray, set, sets) {
    list_extend(sources, set);
    for (guint i = 0; i < set->len; i++) {
      g_autofree char *source = set->pdata[i];
      set->pdata[i] = mixed_build_name(build, source);
    }
    list_extend(isolation->files, set);
  }
  isolator_note_sets(build->isolator, sets, "file");
  if (!question_baseline(
          build->isolator->context.question)) // less optimisation is no mend for that
    find_workaround(build, sources);
}

// Gives the reason if the objects of the two sides do not behave as their sides do.
static char *check_ends(MixedBuild *build, const GPtrArray *sources) {
  const Isolator *isolator = build->isolator;
  const Isolation *isolation = isolator->isolation;
  const char *linker = build->links_with_bad ? isolation->bad : isolation->good;
  g_autoptr(GPtrArray) none = list_new();
  const MixResult good = mixed_build_try(none, MIX_SEARCHING, build);
  const MixResult bad = good == MIX_PASSES ? mixed_build_try(sources, MIX_SEARCHING, build) : good;
  if (good == MIX_UNKNOWN || bad == MIX_UNKNOWN)
    return g_strdup_printf("a mix that %s links gives no result: %s", linker, isolator->reason);
  if (good == MIX_FAILS)
    return g_strdup_printf("linked by %s, the objects of %s fail too", linker, isolation->good);
  if (bad == MIX_PASSES)
    return g_strdup_printf("linked by %s, the objects of %s pass", linker, isolation->bad);
  return NULL;
}

// Gives the reason if no guilty file is found.
static char *search_files(MixedBuild *build) {
  g_autoptr(GPtrArray) sources = mixed_build_sources(build);
  for (gboolean is_first = TRUE; is_first || isolator_try_harder(build->isolator);
       is_first = FALSE) {
    char *problem = check_ends(build, sources);
    if (problem)
      return problem;
    g_autoptr(GPtrArray) differing = list_new();
    g_autoptr(GPtrArray) same = list_new();
    FOR_EACH (char, source, sources)
      list_add(is_first && mixed_build_is_same(build, source) ? same : differing, source);
    g_autoptr(GPtrArray) sets =
        guilty_sets_find(differing, try_files, &(GuiltyFileSearch){build, same});
    if (sets) {
      note_sets(build, sets);
      return NULL;
    }
  }
  return g_strdup("the results of the mixes do not fit together, or too few of them link");
}

void guilty_files_find(MixedBuild *bad) {
  Isolator *isolator = bad->isolator;
  const guint trials = isolator->trials;
  g_autofree char *problem = search_files(bad);
  if (!problem || isolator->error)
    return;
  isolator->trials = trials;
  g_autoptr(MixedBuild) good = mixed_build_new(isolator, FALSE);
  g_autofree char *other = mixed_build_try_whole(good) == MIX_PASSES
                               ? search_files(good)
                               : g_strdup_printf("%s does not pass now", isolator->isolation->good);
  if (!other)
    return;
  isolator->trials = trials;
  isolator_note(isolator, "Mixing objects names no file: %s; and %s.", problem, other);
}
