// Verdicts arranged for display: a table for each list of versions.
#pragma once

#include "results/verdict_query.h"

typedef struct {
  const char *list;
  GPtrArray *versions; // the columns, in order
  GPtrArray *answers;  // borrowed
  char *conditions;    // the conditions that most of its verdicts share
} Table;

// NVRTC's table, then nvcc's, then the others'.
GPtrArray *matrix_tables(const GPtrArray *answers);

// "NAME" or "NAME:VARIANT". The caller frees it.
char *matrix_label(const ProbeVerdict *answer);

// The conditions of a verdict that its table's heading does not state; often "".
char *matrix_own_conditions(const Table *table, const ProbeVerdict *answer);

// How a cell is drawn. The symbols differ in shape, so colour is never needed.
typedef struct {
  const char *name; // also its class on the page
  const char *symbol, *ascii, *meaning;
} Mark;

enum {
  MARK_PASS,
  MARK_FAIL,
  MARK_FLAKY,
  MARK_DIFFERENT,
  MARK_CHANGED,
  MARK_SKIP,
  MARK_ERROR,
  MARK_WAITING,
  MARKS
};
extern const Mark marks[MARKS];

const Mark *matrix_mark(const VersionResult *result);

// Whether `version` is the first bad one of a window that the verdict stands by.
gboolean matrix_is_first_bad(const Verdict *verdict, const char *version);
