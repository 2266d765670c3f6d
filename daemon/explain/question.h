// What is to be explained: a failing side, and the passing side that is nearest to it.
#pragma once

#include "engine/bisect.h"
#include "model/explanation.h"
#include "model/isolation.h"

typedef struct {
  const Variant *variant; // NULL when there is no such side
  char *version;
} Side;

typedef struct {
  const Home *home;
  const Probe *probe;
  QuestionKind kind;
  const char *axis, *list;
  Side good, bad;
  json_t *conditions;         // other axis -> its version
  const char *arch;           // or NULL
  const ProbeVerdict *answer; // the bad side's verdict
  GPtrArray *answers;         // which the rest borrows from
} Question;

// Chooses from stored trials: the bounds in `options`; else a regression, a fix, or a difference
// between variants, in that order. Sweeps first if they give no verdict, and then `*packed` may
// count the cells of a pack. `variant` is the bad side's, or NULL.
Question *question_choose(TrialRunner *runner, const Probe *probe, const char *variant,
                          const BisectOptions *options, guint *packed, GError **error);
void question_free(Question *question);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Question, question_free)

// The version that the bad side is slower than, or NULL if it fails in another way.
const char *question_baseline(const Question *question);

// "nvrtc 12.6.85", with the variant where that tells the sides apart. The caller frees it.
char *question_side_name(const Question *question, const Side *side);

// Text that is equal for equal questions about one probe's files. The caller frees it.
char *question_key(const Question *question);

// What `isolate` has stored for it, for the caller to free; or NULL.
Isolation *question_isolation(Db *db, const Question *question);
