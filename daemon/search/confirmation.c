// A boundary is confirmed when each side has come out that way twice, once in a fresh process, and
// the two sides were tried in one run. For a failure at run time they must also have taken turns:
// a machine that breaks between two trials would otherwise look just like a boundary.
#include "search/confirmation.h"

#include "model/machine.h"

enum { MOST_CONFIRMATIONS = 8 }; // fresh processes for a side

// The trials that put a version on its side.
static const GPtrArray *support_of(const VersionResult *result) {
  return result->counts_as == COUNTS_AS_BAD && result->failures ? result->failing : result->passing;
}

gboolean confirmation_is_repeated(const VersionResult *result) {
  const int alone =
      support_of(result) == result->failing ? result->failures_alone : result->passes_alone;
  return alone > 0 && result->passes + result->failures > 1;
}

static gboolean share_a_run(const Tally *a, const Tally *b, const TrialLookup *lookup) {
  const gint64 from = MAX(a->first.run, b->first.run), to = MIN(a->last.run, b->last.run);
  if (from > to)
    return FALSE;
  const gboolean ends_meet = a->first.run == b->first.run || a->last.run == b->last.run ||
                             a->first.run == b->last.run || a->last.run == b->first.run;
  return ends_meet || (lookup && lookup->tried_together(lookup->data, a->cell, b->cell, from, to));
}

// Whether `tally` went on after `other` began.
static gboolean follows(const Tally *tally, const Tally *other) {
  return moment_compare(tally->last, other->first) > 0;
}

static gboolean is_system_driver(const Series *series, const VersionResult *result) {
  if (strcmp(series->axis, AXIS_DRIVER) != 0)
    return FALSE;
  FOR_EACH (VersionCounts, version_counts, series->versions)
    if (!strcmp(version_counts->version, result->version))
      return !machine_used_compat(version_counts->cells->pdata[0]);
  return FALSE;
}

static gboolean tried_together(const Verdict *verdict, const VersionResult *a,
                               const VersionResult *b, const TrialLookup *lookup) {
  // A machine's own driver is gone once it is upgraded, so two of those can never share a run.
  if (is_system_driver(verdict->series, a) && is_system_driver(verdict->series, b))
    return TRUE;
  const GPtrArray *ours = support_of(a), *theirs = support_of(b);
  for (guint i = ours->len; i-- > 0;) {
    const Tally *our = ours->pdata[i];
    FOR_EACH (Tally, their, theirs) {
      const gboolean took_turns = follows(our, their) && follows(their, our);
      if ((took_turns || verdict->stage == STAGE_COMPILE) && share_a_run(our, their, lookup))
        return TRUE;
    }
  }
  return FALSE;
}

static gboolean within_noise(const VersionResult *a, const VersionResult *b) {
  const VersionResult *bad = a->counts_as == COUNTS_AS_BAD ? a : b, *good = bad == a ? b : a;
  return a->counts_as != b->counts_as && bad->failure && bad->failure->kind == KIND_LIMIT &&
         bad->measured.count && good->measured.count &&
         !stats_above(&bad->measured, &good->measured);
}

gboolean confirmation_within_noise(const GPtrArray *tested) {
  for (guint i = 1; i < tested->len; i++)
    if (within_noise(tested->pdata[i - 1], tested->pdata[i]))
      return TRUE;
  return FALSE;
}

// Whether another trial of `side` would bring the two nearer to having been tried together.
static gboolean has_to_take_turn(const Verdict *verdict, const VersionResult *side,
                                 const VersionResult *other) {
  const GPtrArray *ours = support_of(side), *theirs = support_of(other);
  if (!ours->len || !theirs->len)
    return !ours->len;
  const Tally *last = ours->pdata[ours->len - 1];
  return last->last.run < verdict->latest_run || !follows(last, theirs->pdata[theirs->len - 1]);
}

static void check_side(Verdict *verdict, const VersionResult *side, const VersionResult *other,
                       gboolean together) {
  const gboolean noisy = within_noise(side, other);
  const gboolean repeated =
      confirmation_is_repeated(side) && (!noisy || side->measured.count >= STATS_ENOUGH);
  if (!repeated || !together)
    list_add_once(verdict->unconfirmed, side->version);
  // While a failure has been steady, only more of it can show that it is not chance.
  const gboolean unsure = verdict->confidence < VERDICT_SURE && (verdict->flaky || side->failures);
  const gboolean may_repeat = side->passes_alone + side->failures_alone < MOST_CONFIRMATIONS;
  if (((!repeated || unsure) && may_repeat) ||
      (!together && has_to_take_turn(verdict, side, other)))
    list_add_once(verdict->wanted, side->version);
}

// The neighbours of a version that has just changed show whether the machine has changed instead.
static void check_changed(Verdict *verdict, const GPtrArray *tested) {
  for (guint i = 0; i < tested->len; i++) {
    const VersionResult *result = tested->pdata[i];
    if (!result->wants_trials)
      continue;
    list_add_once(verdict->wanted, result->version);
    for (guint n = i ? i - 1 : 1; n <= i + 1 && n < tested->len; n += 2) {
      const VersionResult *neighbour = tested->pdata[n];
      if (neighbour->in_latest_run < 2)
        list_add_once(verdict->wanted, neighbour->version);
    }
  }
}

void confirmation_check(Verdict *verdict, const GPtrArray *tested, const TrialLookup *lookup) {
  for (guint i = 1; i < tested->len; i++) {
    const VersionResult *before = tested->pdata[i - 1], *after = tested->pdata[i];
    if (before->counts_as == after->counts_as)
      continue;
    const gboolean together = tried_together(verdict, before, after, lookup);
    check_side(verdict, before, after, together);
    check_side(verdict, after, before, together);
  }
  check_changed(verdict, tested);
}
