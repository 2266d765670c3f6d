// A verdict that was seen to say something else than before: what a run has to report.
#pragma once

#include "base/common.h"

typedef enum {
  CHANGE_PASSING,    // on every version
  CHANGE_REGRESSION, // fails on the newest version, and passes on an older one
  CHANGE_FAILING,    // on every version
  CHANGE_FIX,
  CHANGE_FLAKY, // too unevenly for a verdict
  // The last two say whether the nightly run can test a probe at all.
  CHANGE_RUNS,
  CHANGE_BLOCKED,
} ChangeKind;

typedef enum {
  WEIGHT_SILENT, // only noted, to compare the next one with
  WEIGHT_NEWS,   // shown on the front page
  WEIGHT_ALERT,  // and sent
} Weight;

extern const char *const change_kind_names[], *const weight_names[];

// Text members are never NULL; "" means none.
typedef struct {
  gint64 id, run, at;
  char *probe, *variant, *axis, *list, *gpu, *arch, *driver;
  char *content; // of the probe's files
  ChangeKind kind;
  char *after, *by; // the edge, if it is between versions
  char *summary;    // the verdict in a sentence
  char *conditions; // its conditions in words
  char *withdraws;  // the version that an earlier alert blamed wrongly
  char *error;      // the line that it fails with; may be NULL until it is stored
  Weight weight;
} Change;

void change_free(Change *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Change, change_free)

// As the API and the webhooks give it.
json_t *change_json(const Change *change);

// "Regression", "Fixed" and so on. The caller frees it.
char *change_heading(const Change *change);
