// A guilty set fails with everything else good, and passes without any one of its members. The
// search finds one, leaves it out, and looks again until the rest passes. So the sets that it gives
// break the good build, each by itself, and the bad build is mended without them.
//
// To find a member, it halves for the shortest prefix of the candidates that fails beside the
// members so far. The last part of that prefix is needed, and any other member comes before it. A
// culprit that acts alone among n parts costs log2(n) + 2 mixes.
//
// A mix without a result is no evidence either way.
#include "search/guilty_sets.h"

enum { MOST_OTHER_CUTS = 4, LARGEST_GROUP = 4 };

typedef struct {
  TryMix try_mix;
  gpointer data;
  const GPtrArray *candidates;
  GPtrArray *members;
} SetSearch;

// The members, the first `count` candidates, and `extra` unless that is NULL.
static MixResult try_prefix(const SetSearch *search, guint count, const char *extra) {
  g_autoptr(GPtrArray) mix = list_copy(search->members);
  for (guint i = 0; i < count; i++)
    list_add(mix, search->candidates->pdata[i]);
  if (extra)
    list_add(mix, extra);
  return search->try_mix(mix, MIX_SEARCHING, search->data);
}

// Moves one bound to the middle, or else to a cut near it. FALSE if none gives a result.
static gboolean narrow(const SetSearch *search, guint *passing, guint *failing) {
  const guint middle = (*passing + *failing) / 2;
  for (guint i = 0; i <= MOST_OTHER_CUTS; i++) {
    const guint cut = i % 2 ? middle + (i + 1) / 2 : middle - i / 2;
    const MixResult result =
        cut > *passing && cut < *failing ? try_prefix(search, cut, NULL) : MIX_UNKNOWN;
    if (result == MIX_UNKNOWN)
      continue;
    *(result == MIX_FAILS ? failing : passing) = cut;
    return TRUE;
  }
  return FALSE;
}

// The first `*count` candidates fail beside the members. Adds a member, or a few that cannot be
// parted, and lowers `*count` to the candidates before them.
static gboolean add_member(SetSearch *search, guint *count) {
  guint passing = 0, failing = *count;
  while (failing - passing > 1 && narrow(search, &passing, &failing))
    continue;
  *count = passing;
  // Parts that link only with their own side may lie around the culprit.
  for (guint i = passing; i < failing && failing - passing > 1; i++) {
    if (try_prefix(search, passing, search->candidates->pdata[i]) == MIX_FAILS) {
      list_add(search->members, search->candidates->pdata[i]);
      return TRUE;
    }
  }
  for (guint i = passing; i < failing; i++)
    list_add(search->members, search->candidates->pdata[i]);
  return failing > passing && failing - passing <= LARGEST_GROUP;
}

// A pass by chance during the search would have added an innocent part.
static void drop_needless_members(SetSearch *search) {
  for (guint i = search->members->len; i-- > 0 && search->members->len > 1;) {
    g_autoptr(GPtrArray) others = list_copy(search->members);
    g_ptr_array_remove_index(others, i);
    if (search->try_mix(others, MIX_INCOMPLETE, search->data) == MIX_FAILS)
      g_ptr_array_remove_index(search->members, i);
  }
}

static GPtrArray *find_set(const GPtrArray *candidates, TryMix try_mix, gpointer data) {
  g_autoptr(GPtrArray) members = list_new();
  SetSearch search = {try_mix, data, candidates, members};
  guint count = candidates->len;
  do {
    if (!add_member(&search, &count))
      return NULL;
  } while (try_prefix(&search, 0, NULL) != MIX_FAILS);
  drop_needless_members(&search);
  list_sort(members, strcmp);
  return try_mix(members, MIX_ALONE, data) == MIX_FAILS ? g_steal_pointer(&members) : NULL;
}

GPtrArray *guilty_sets_find(const GPtrArray *parts, TryMix try_mix, gpointer data) {
  g_autoptr(GPtrArray) sets = LIST_OF(g_ptr_array_unref);
  g_autoptr(GPtrArray) rest = list_copy(parts);
  MixResult result = MIX_FAILS;
  while (result == MIX_FAILS) {
    GPtrArray *set = find_set(rest, try_mix, data);
    if (!set)
      return NULL;
    g_ptr_array_add(sets, set);
    REMOVE_IF(char, part, rest, list_has(set, part));
    result = try_mix(rest, MIX_MENDED, data);
  }
  return result == MIX_PASSES ? g_steal_pointer(&sets) : NULL;
}
