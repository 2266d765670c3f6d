// Chooses the next trials of a bisection. It takes the first of these that has something to try:
// see the bad bound fail, or survey the axis; narrow each change of state; repeat trials until the
// verdict is sure of every version that was tried; and confirm each boundary in a fresh process.
//
// It only chooses trials. The answer is always the verdict's, so a poor choice here costs time but
// does not bypass the verdict's rules. It keeps no state, so an interrupted search resumes.
#include "search/bisect.h"

#include "search/boundary_search.h"

// At 99%, simulated searches at low failure rates were wrong too often.
#define PLACED 0.998
#define CHEAP_ENTRY 10 // the most that a first trial may cost, in trials, to count as cheap

enum {
  FIRST_SAMPLE = 16,  // gaps in the first survey of a long axis
  LAST_SAMPLE = 64,   // and in the finest, while all versions agree
  RUN_PATIENCE = 150, // passes after which a failure is given up: 5% would have shown by then
  COMPILE_PATIENCE = 3,
  MOST_LONE_TRIALS = 150,
};

typedef struct {
  const Candidate *candidate;
  const VersionResult *result; // NULL unless it has passed or failed
  Count count;
} Place;

typedef struct {
  const SearchInput *input;
  const Verdict *verdict;
  Stage stage;
  Place *places; // the candidates that can still give evidence
  guint length;
  NextSteps *next;
} Search;

static int tried(const Place *place) { return place->count.passes + place->count.failures; }

static gboolean is_version(const Place *place, const char *version) {
  return version && !strcmp(place->candidate->version, version);
}

static const Place *place_of(const Search *search, const char *version) {
  for (guint i = 0; i < search->length; i++)
    if (is_version(&search->places[i], version))
      return &search->places[i];
  return NULL;
}

// Repeats grow with what a version has had, so that a long search takes few rounds.
static gboolean take(Search *search, const Place *place, int trials) {
  const Step step = {place->candidate->version,
                     MAX(MAX(trials, tried(place) / 4), search->input->least_trials), FALSE};
  g_array_append_val(search->next->steps, step);
  return TRUE;
}

static gboolean end_with(Search *search, SearchEnd ending) {
  search->next->ending = ending;
  return TRUE;
}

static gboolean has_steps(const Search *search) { return search->next->steps->len > 0; }

// Whether so many more compiles would cost no time. Runs take turns on the GPU.
static gboolean has_room(const Search *search, guint more) {
  return !search->input->runs && search->next->steps->len + more <= search->input->width;
}

static int patience(const Search *search) {
  return search->input->runs ? RUN_PATIENCE : COMPILE_PATIENCE;
}

static void await(Search *search, const Place *place) {
  search->next->awaited = place->candidate->version;
  search->next->patience = patience(search);
}

static gboolean has_printed(const VersionResult *result) {
  FOR_EACH (Tally, tally, result->passing)
    if (tally->printed && tally->stage == STAGE_RUN)
      return TRUE;
  return FALSE;
}

// What the bad bound lacks is a failure only if an older version has it.
static gboolean try_older_than_bad(Search *search, const Place *good) {
  const VersionResult *bad = verdict_result(search->verdict, search->input->bad);
  if (!bad || bad->latest->kind != KIND_MISSING || !search->length ||
      strcmp(search->input->candidates[0].version, bad->version) == 0)
    return FALSE;
  const Place *older = good ? good : &search->places[search->length - 1];
  return !tried(older) && take(search, older, 1);
}

// The bad bound says which failure to look for, and how often it shows. The good one is tried only
// if that is cheap, or the search comes to it: a boundary is true whatever lies beyond it.
static gboolean check_bounds(Search *search) {
  const Place *bad = place_of(search, search->input->bad),
              *good = place_of(search, search->input->good);
  if (search->input->bad && !bad)
    return try_older_than_bad(search, good) || end_with(search, SEARCH_END_BAD_UNTESTABLE);
  if (bad && !bad->count.failures && bad->count.passes >= patience(search))
    return end_with(search, SEARCH_END_BAD_PASSES);
  if (good && good->count.failures > 1 && good->result->counts_as == COUNTS_AS_BAD &&
      search->verdict->confidence >= VERDICT_SURE)
    return end_with(search, SEARCH_END_GOOD_FAILS);
  const gboolean bad_passes = bad && bad->count.passes && !bad->count.failures;
  if (bad && !bad->count.failures) {
    take(search, bad, MIN(MAX(bad->count.passes / 2, 1), patience(search) - bad->count.passes));
    await(search, bad);
  }
  // When the bad bound passes, its output may still differ from the good one's.
  if (good && !tried(good) &&
      (good->candidate->entry_cost <= CHEAP_ENTRY || (bad_passes && has_printed(bad->result))))
    take(search, good, 1);
  if (good && good->count.failures == 1 && !good->count.passes)
    take(search, good, 1);
  // The bounds share their round with other versions if rounds are costly or cores are free.
  const gboolean shared =
      search->input->least_trials > 1 || (bad && !tried(bad) && has_room(search, 1));
  return has_steps(search) && !(bad && good && shared);
}

static gboolean is_bounded(const Search *search) {
  return search->input->good && search->input->bad;
}

static gboolean has_boundary(const Verdict *verdict) {
  FOR_EACH (Window, window, verdict->windows)
    if (window->first_bad || window->fixed_in)
      return TRUE;
  return FALSE;
}

// Tries evenly spaced versions; more of them while all agree, since a window may lie between.
static gboolean survey(Search *search) {
  const SearchInput *input = search->input;
  const guint most = has_boundary(search->verdict) ? FIRST_SAMPLE : LAST_SAMPLE;
  for (guint gaps = FIRST_SAMPLE; gaps <= most && !has_steps(search); gaps *= 2) {
    const guint count = input->every ? input->length : MIN(input->length, gaps + 1);
    for (guint i = 0; i < count; i++) {
      const guint64 index = (guint64)i * (input->length - 1) / MAX(count - 1, 1);
      const Place *place = place_of(search, input->candidates[index].version);
      if (place && !tried(place))
        take(search, place, 1);
    }
  }
  return has_steps(search);
}

// Tries again the versions whose state is least certain.
static gboolean make_sure(Search *search) {
  if (search->verdict->confidence >= VERDICT_SURE)
    return FALSE;
  g_autofree Count *counts = g_new0(Count, search->length + 1);
  g_autofree double *doubts = g_new0(double, search->length + 1);
  g_autoptr(GPtrArray) tested = g_ptr_array_new();
  for (guint i = 0; i < search->length; i++) {
    if (search->places[i].result) {
      counts[tested->len] = search->places[i].count;
      g_ptr_array_add(tested, &search->places[i]);
    }
  }
  double most = 0;
  for (guint i = 0; i < tested->len; i++) {
    const double bad = posterior_bad_at(counts, tested->len, search->stage, i);
    doubts[i] = ((Place *)tested->pdata[i])->result->counts_as == COUNTS_AS_BAD ? 1 - bad : bad;
    most = MAX(most, doubts[i]);
  }
  for (guint i = 0; i < tested->len; i++)
    if (doubts[i] >= most / 2)
      take(search, tested->pdata[i], 1);
  return has_steps(search);
}

// Splits the probability evenly among as many new versions as can be tried at once.
static void take_spread(Search *search, const Place *places, guint length, const Narrowing *found) {
  const guint width = search->input->width - (has_room(search, 1) ? search->next->steps->len : 0);
  guint i = 1;
  for (guint part = 1; width > 1 && part <= width && i + 1 < length; part++) {
    while (i + 2 < length &&
           (found->below[i] < (double)part / (width + 1) || places[i].candidate->untouched))
      i++;
    if (!tried(&places[i]) && i > found->low && i < found->high &&
        places[i].candidate->entry_cost <= places[found->chosen].candidate->entry_cost)
      take(search, &places[i], found->trials);
    i++;
  }
}

// Where there is room, what may turn out to be a side of the boundary gets its second trial at
// once.
static void confirm_ahead(Search *search, guint from, const Place *low, const Place *high) {
  GArray *steps = search->next->steps;
  for (guint i = from; i < steps->len; i++)
    g_array_index(steps, Step, i).trials = MAX(g_array_index(steps, Step, i).trials, 2);
  if (tried(low) == 1)
    take(search, low, 1);
  if (tried(high) == 1)
    take(search, high, 1);
}

// Where a version before the change is to be repeated, the last of the untouched versions that
// follow it tells just as much, and may also turn out to be a side of the boundary.
static guint last_untouched_after(const SearchVersion *versions, guint length,
                                  const Narrowing *found) {
  guint chosen = found->chosen;
  const gboolean repeats = versions[chosen].count.passes + versions[chosen].count.failures > 0;
  while (repeats && chosen < found->likeliest && chosen + 2 < length &&
         versions[chosen + 1].untouched)
    chosen++;
  return chosen;
}

static void narrow_between(Search *search, guint first, guint last, gboolean to_bad) {
  const Place *places = search->places + first;
  const guint length = last - first + 1;
  g_autofree SearchVersion *versions = g_new0(SearchVersion, length);
  for (guint i = 0; i < length; i++)
    versions[i] = (SearchVersion){
        places[i].count, tried(&places[i]) ? 0 : places[i].candidate->entry_cost,
        i && places[i].candidate->untouched && places[i].candidate == places[i - 1].candidate + 1};
  const Narrowing found = boundary_search(versions, length, to_bad, search->stage);
  const guint before = search->next->steps->len;
  if (found.certainty < PLACED) {
    if (!tried(&places[found.chosen]))
      take_spread(search, places, length, &found);
    if (search->next->steps->len == before)
      take(search, &places[last_untouched_after(versions, length, &found)],
           MAX(found.trials, tried(&places[found.chosen]) && has_room(search, 2) ? 2 : 1));
  } else {
    for (guint i = found.likeliest - 1; i <= found.likeliest; i++)
      if (!tried(&places[i]))
        take(search, &places[i], 1);
  }
  const guint taken = search->next->steps->len - before;
  const gboolean last_round = taken && taken + 1 == found.high - found.low;
  if (last_round && search->input->least_trials > 1) {
    // A boundary's sides must be tried in one run, and a later pack would be a later run.
    take(search, &places[found.low], 1);
    take(search, &places[found.high], 1);
  } else if (taken && found.certainty >= PLACED && has_room(search, 1))
    confirm_ahead(search, before, &places[found.likeliest - 1], &places[found.likeliest]);
  else if (last_round && has_room(search, taken + 2))
    confirm_ahead(search, before, &places[found.low], &places[found.high]);
  if (taken) {
    search->next->after = places[found.low].candidate->version;
    search->next->by = places[found.high].candidate->version;
    search->next->between = found.high - found.low - 1;
  }
  g_free(found.below);
}

// Runs of places in one state, as first and last indices. The ends count as their bounds say.
typedef struct {
  guint first, last;
  gboolean bad;
} Stretch;

static GArray *stretches_of(const Search *search) {
  GArray *stretches = g_array_new(FALSE, FALSE, sizeof(Stretch));
  for (guint i = 0; i < search->length; i++) {
    const Place *place = &search->places[i];
    const gboolean bound = is_bounded(search) && (!i || i + 1 == search->length);
    if (!place->result && !bound)
      continue;
    const gboolean bad =
        bound ? is_version(place, search->input->bad) : place->result->counts_as == COUNTS_AS_BAD;
    Stretch *latest =
        stretches->len ? &g_array_index(stretches, Stretch, stretches->len - 1) : NULL;
    if (latest && latest->bad == bad)
      latest->last = i;
    else
      g_array_append_vals(stretches, &(Stretch){i, i, bad}, 1);
  }
  return stretches;
}

static gboolean narrow_all(Search *search) {
  g_autoptr(GArray) stretches = stretches_of(search);
  // Several changes may be one flaky failure, which is cheaper to rule out than to narrow.
  if (stretches->len > 2 && make_sure(search))
    return TRUE;
  for (guint i = 1; i < stretches->len; i++) {
    const Stretch *before = &g_array_index(stretches, Stretch, i - 1), *after = before + 1;
    narrow_between(search, before->first, after->last, after->bad);
  }
  return has_steps(search);
}

static gboolean take_alone(Search *search, const GPtrArray *versions) {
  FOR_EACH (char, version, versions) {
    const Place *place = place_of(search, version);
    if (place && place->result && place->candidate->confirmations < MOST_LONE_TRIALS)
      g_array_append_vals(search->next->steps, &(Step){place->candidate->version, 1, TRUE}, 1);
  }
  return has_steps(search);
}

static gboolean confirm(Search *search) { return take_alone(search, search->verdict->unconfirmed); }

// A version that has just changed, or output that may only vary, would send the narrowing to the
// wrong place.
static gboolean settle_states(Search *search) {
  const Verdict *verdict = search->verdict;
  gboolean changed = FALSE;
  FOR_EACH (VersionResult, result, verdict->results)
    changed |= result->wants_trials;
  if (search->input->least_trials == 1 && changed)
    take_alone(search, verdict->wanted);
  return has_steps(search) || (verdict->output_differs && confirm(search));
}

// Where no bad bound says that it fails, the newest version gets the trials that a rare one needs.
static gboolean await_failure(Search *search) {
  const Place *newest = search->length ? &search->places[search->length - 1] : NULL;
  if (!newest || search->verdict->windows->len || !search->input->runs)
    return FALSE;
  if (tried(newest) >= patience(search))
    return FALSE;
  await(search, newest);
  return take(search, newest, MIN(tried(newest), patience(search) - tried(newest)));
}

// Fills in the places, and gives the trials that they have had.
static int read_places(Search *search) {
  g_autoptr(GHashTable) results = g_hash_table_new(g_str_hash, g_str_equal);
  FOR_EACH (VersionResult, result, search->verdict->results)
    g_hash_table_insert(results, (gpointer)result->version, result);
  int spent = 0;
  for (guint i = 0; i < search->input->length; i++) {
    const Candidate *candidate = &search->input->candidates[i];
    const VersionResult *result = g_hash_table_lookup(results, candidate->version);
    gboolean tested = result && (COUNTS_AS_TESTED & COUNTS_AS_BIT(result->counts_as));
    if (tested && candidate->must_run && !candidate->lost)
      tested = result->has_run || result->failures;
    if (!tested && (candidate->lost || (result && result->counts_as == COUNTS_AS_DIFFERENT)))
      continue;
    const Count count = tested ? version_result_count(result) : (Count){0, 0};
    search->places[search->length++] = (Place){candidate, tested ? result : NULL, count};
    spent += count.passes + count.failures;
  }
  return spent;
}

NextSteps *bisect_next_steps(const SearchInput *input, const Verdict *verdict) {
  NextSteps *next = g_new0(NextSteps, 1);
  next->steps = g_array_new(FALSE, FALSE, sizeof(Step));
  Search search = {.input = input, .verdict = verdict, .stage = verdict->prior, .next = next};
  search.places = g_new0(Place, input->length + 1);
  const int spent = read_places(&search);
  if (!(settle_states(&search) || check_bounds(&search) ||
        (!is_bounded(&search) && survey(&search)) || narrow_all(&search) ||
        await_failure(&search) || make_sure(&search) || confirm(&search)))
    next->ending = SEARCH_END_ANSWERED;
  if (next->steps->len && spent >= input->budget) {
    next->ending = SEARCH_END_BUDGET;
    g_array_set_size(next->steps, 0);
  }
  g_free(search.places);
  return next;
}

void next_steps_free(NextSteps *next) {
  if (next)
    g_array_unref(next->steps);
  g_free(next);
}
