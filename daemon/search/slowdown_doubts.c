// Every version is compared with one baseline, which can mislead in two ways. Many small losses add
// up to a slowdown at some version that is no more to blame than the others. And after a gain, a
// version can lose it all again and still be no slower than the baseline.
#include "search/slowdown_doubts.h"

#include "model/paired_ratio.h"

gboolean slowdown_doubts_is_target(const Series *series, const char *bad) {
  gboolean is_slower = FALSE;
  FOR_EACH (VersionCounts, counts, series->versions) {
    const Tally *latest = tallies_latest(counts->tallies);
    if (!latest || latest->outcome != OUTCOME_FAIL)
      continue;
    is_slower = latest->kind == KIND_SLOWER;
    if (!g_strcmp0(counts->version, bad))
      break;
  }
  return is_slower;
}

// The fastest version that is surely faster than the baseline, if a later one could have lost that.
static const char *find_faster(const GPtrArray *tested, double percent) {
  const VersionResult *fastest = NULL;
  for (guint i = 0; i + 1 < tested->len; i++) {
    const VersionResult *result = tested->pdata[i];
    if (result->counts_as == COUNTS_AS_GOOD && result->upper.count &&
        paired_ratio_is_faster(stats_mean(&result->upper), percent) &&
        (!fastest || stats_mean(&result->measured) < stats_mean(&fastest->measured)))
      fastest = result;
  }
  return fastest ? fastest->version : NULL;
}

static gboolean begins_by_slope(const GPtrArray *tested, const Window *window, double percent) {
  for (guint i = 1; i < tested->len; i++) {
    const VersionResult *before = tested->pdata[i - 1], *after = tested->pdata[i];
    if (!g_strcmp0(after->version, window->first_bad))
      return after->failure && after->failure->kind == KIND_SLOWER && before->measured.count &&
             !paired_ratio_is_step(stats_mean(&before->measured), stats_mean(&after->measured),
                                   percent);
  }
  return FALSE;
}

Doubt slowdown_doubts_check(Verdict *verdict, const GPtrArray *tested) {
  const double percent = verdict->series->percent;
  const GPtrArray *windows = verdict->windows;
  const Window *newest = windows->len ? windows->pdata[windows->len - 1] : NULL;
  verdict->faster = find_faster(tested, percent);
  if (newest && !newest->fixed_in && begins_by_slope(tested, newest, percent))
    return DOUBT_SLOPE;
  return verdict->faster && (!newest || newest->fixed_in) ? DOUBT_BASELINE : DOUBT_NONE;
}
