// Edges are known by overlap, so narrowing one is no news. An edited probe may pass or fail for
// reasons of its own, so across an edit only an edge between versions raises an alert.
#include "search/news.h"

#include "base/list.h"

#include <string.h>

gboolean news_classify(Change *change, const Verdict *verdict) {
  static const ChangeKind kinds[] = {[STATUS_GOOD] = CHANGE_PASSING,
                                     [STATUS_BAD] = CHANGE_FAILING,
                                     [STATUS_REGRESSED] = CHANGE_REGRESSION,
                                     [STATUS_FIXED] = CHANGE_FIX,
                                     [STATUS_INCONCLUSIVE] = CHANGE_FLAKY};
  const gboolean fixed = verdict->status == STATUS_FIXED;
  const Window *newest = fixed || verdict->status == STATUS_REGRESSED
                             ? verdict->windows->pdata[verdict->windows->len - 1]
                             : NULL;
  change->kind = kinds[verdict->status];
  trial_set_text(&change->after, !newest ? "" : fixed ? newest->last_bad : newest->last_good);
  trial_set_text(&change->by, !newest ? "" : fixed ? newest->fixed_in : newest->first_bad);
  return verdict->status != STATUS_INCONCLUSIVE || verdict->flaky;
}

static gboolean fails(const Change *change) {
  return change && (change->kind == CHANGE_REGRESSION || change->kind == CHANGE_FAILING);
}

static gboolean same_edge(const Change *a, const Change *b, const Order *order) {
  return a && a->kind == b->kind && *a->by && *b->by && order_compare(order, a->after, b->by) < 0 &&
         order_compare(order, b->after, a->by) < 0;
}

static gboolean same_files(const Change *a, const Change *b) {
  return a && !strcmp(a->content, b->content);
}

// Whether an alert has already told of this regression, or of the failure that it turns out to be.
static gboolean was_told(const Change *change, const GPtrArray *history, const Order *order) {
  gboolean unbroken = TRUE;
  FOR_EACH (Change, old, history) {
    unbroken &= fails(old) || old->kind == CHANGE_FLAKY;
    if (old->weight == WEIGHT_ALERT)
      return same_edge(old, change, order) || (unbroken && old->kind == CHANGE_FAILING);
  }
  return FALSE;
}

static gboolean weigh_failure(Change *change, const Change *last, const GPtrArray *history,
                              const Order *order) {
  if (change->kind == CHANGE_REGRESSION) {
    change->weight = was_told(change, history, order) ? WEIGHT_SILENT : WEIGHT_ALERT;
    return !same_files(last, change) || !same_edge(last, change, order);
  }
  change->weight = fails(last)                ? WEIGHT_SILENT
                   : same_files(last, change) ? WEIGHT_ALERT
                                              : WEIGHT_NEWS;
  return !same_files(last, change) || !fails(last);
}

gboolean news_weigh(Change *change, const GPtrArray *history, const Order *order) {
  const Change *newest = history->len ? history->pdata[0] : NULL, *last = NULL;
  FOR_EACH (Change, old, history)
    last = last || old->kind == CHANGE_FLAKY ? last : old;
  if (change->kind == CHANGE_FLAKY) {
    change->weight = WEIGHT_NEWS;
    return !same_files(newest, change) || newest->kind != CHANGE_FLAKY;
  }
  if (fails(change))
    return weigh_failure(change, last, history, order);
  change->weight = !same_files(last, change) ? WEIGHT_SILENT
                   : fails(last)             ? WEIGHT_ALERT
                                             : WEIGHT_NEWS;
  if (change->weight == WEIGHT_ALERT)
    change->kind = CHANGE_FIX;
  // It may have broken and been mended between two runs.
  return change->weight != WEIGHT_NEWS || (*change->by && !same_edge(last, change, order));
}
