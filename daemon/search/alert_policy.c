// Which changes of a verdict are worth an alert.
//
// Edges are known by overlap, so narrowing one is no news. An edited probe may pass or fail for
// reasons of its own, so across an edit only an edge between versions raises an alert. An alert
// that blamed a version wrongly is withdrawn by the next one.
#include "search/alert_policy.h"

gboolean alert_policy_classify(Change *change, const Verdict *verdict) {
  static const ChangeKind kinds[] = {
      [STATUS_GOOD] = CHANGE_PASSING,         [STATUS_BAD] = CHANGE_FAILING,
      [STATUS_REGRESSED] = CHANGE_REGRESSION, [STATUS_FIXED] = CHANGE_FIX,
      [STATUS_CHANGED] = CHANGE_PASSING,      [STATUS_INCONCLUSIVE] = CHANGE_FLAKY};
  const GPtrArray *windows = verdict->windows;
  const Window *newest = windows->len ? windows->pdata[windows->len - 1] : NULL;
  const char *after = "", *by = "";
  if (newest && verdict->status == STATUS_REGRESSED) {
    after = newest->last_good;
    by = newest->first_bad;
  } else if (newest && verdict->status == STATUS_FIXED) {
    after = newest->last_bad;
    by = newest->fixed_in;
  }
  const gboolean fails_at_times = verdict->status == STATUS_BAD && verdict->flaky;
  change->kind = fails_at_times ? CHANGE_FLAKY : kinds[verdict->status];
  const gboolean is_slope = verdict->doubt == DOUBT_SLOPE; // it fails, and no version is to blame
  if (is_slope)
    change->kind = CHANGE_FAILING;
  trial_set_text(&change->after, after);
  trial_set_text(&change->by, by);
  trial_set_text(&change->withdraws, "");
  return verdict->status != STATUS_INCONCLUSIVE || verdict->flaky || is_slope;
}

static gboolean fails(const Change *change) {
  return change && (change->kind == CHANGE_REGRESSION || change->kind == CHANGE_FAILING);
}

gboolean alert_policy_same_edge(const Change *a, const Change *b, const Order *order) {
  return a && a->kind == b->kind && *a->by && *b->by && order_compare(order, a->after, b->by) < 0 &&
         order_compare(order, b->after, a->by) < 0;
}

static gboolean same_files(const Change *a, const Change *b) {
  return a && !strcmp(a->content, b->content);
}

static gboolean was_told(const Change *change, const GPtrArray *history, const Order *order) {
  FOR_EACH (Change, old, history)
    if (old->weight == WEIGHT_ALERT)
      return alert_policy_same_edge(old, change, order);
  return FALSE;
}

// Being flaky for a while does not end a regression or a fix, unless it withdrew one.
static const Change *last_settled(const GPtrArray *history) {
  FOR_EACH (Change, old, history)
    if (old->kind != CHANGE_FLAKY || *old->withdraws)
      return old;
  return NULL;
}

// Whether the version that `last` blamed has turned out to pass, or the one before it to fail.
static gboolean is_refuted(const Change *last, const Change *change, const Verdict *verdict) {
  if (!same_files(last, change) || last->kind != CHANGE_REGRESSION ||
      strcmp(last->driver, change->driver) != 0 || verdict->status == STATUS_INCONCLUSIVE ||
      change->kind == CHANGE_FAILING)
    return FALSE;
  const VersionResult *blamed = verdict_result(verdict, last->by);
  const VersionResult *before = verdict_result(verdict, last->after);
  if (blamed && blamed->passes && (blamed->counts_as == COUNTS_AS_GOOD || verdict->output_differs))
    return !alert_policy_same_edge(last, change, verdict->series->order);
  return before && before->counts_as == COUNTS_AS_BAD && before->failures;
}

static gboolean weigh_regression(Change *change, const Change *last, const GPtrArray *history,
                                 const Order *order) {
  change->weight = was_told(change, history, order) ? WEIGHT_SILENT : WEIGHT_ALERT;
  return !same_files(last, change) || !alert_policy_same_edge(last, change, order);
}

static gboolean weigh_failing(Change *change, const Change *last) {
  if (fails(last))
    change->weight = WEIGHT_SILENT;
  else
    change->weight = same_files(last, change) ? WEIGHT_ALERT : WEIGHT_NEWS;
  return !same_files(last, change) || !fails(last);
}

static gboolean weigh_passing(Change *change, const Change *last, const Order *order) {
  if (!same_files(last, change)) {
    change->weight = WEIGHT_SILENT;
    return TRUE;
  }
  if (fails(last)) {
    change->kind = CHANGE_FIX;
    change->weight = WEIGHT_ALERT;
    return TRUE;
  }
  // It may have broken and been mended between two runs.
  change->weight = WEIGHT_NEWS;
  return *change->by && !alert_policy_same_edge(last, change, order);
}

gboolean alert_policy_weigh(Change *change, const Verdict *verdict, const GPtrArray *history) {
  const Order *order = verdict->series->order;
  const Change *newest = history->len ? history->pdata[0] : NULL, *last = last_settled(history);
  if (is_refuted(last, change, verdict)) {
    trial_set_text(&change->withdraws, last->by);
    change->kind = change->kind == CHANGE_PASSING ? CHANGE_FIX : change->kind;
    change->weight = WEIGHT_ALERT;
    return TRUE;
  }
  if (change->kind == CHANGE_FLAKY) {
    change->weight = WEIGHT_NEWS;
    return !same_files(newest, change) || newest->kind != CHANGE_FLAKY;
  }
  gboolean is_new = FALSE;
  if (change->kind == CHANGE_REGRESSION)
    is_new = weigh_regression(change, last, history, order);
  else if (change->kind == CHANGE_FAILING)
    is_new = weigh_failing(change, last);
  else
    is_new = weigh_passing(change, last, order);
  if (is_new)
    return TRUE;
  // A new driver starts from the old one's history, and must keep it if both stay in use.
  change->weight = WEIGHT_SILENT;
  return last && strcmp(last->driver, change->driver) != 0 &&
         (change->kind != CHANGE_FAILING || last->kind == CHANGE_FAILING);
}
