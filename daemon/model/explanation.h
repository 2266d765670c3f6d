// What `explain` found out about one failure. Its JSON, which docs/explain.md describes, is both
// printed and stored, and only this module reads or writes it. An explanation owns its members.
#pragma once

#include "model/trial.h"

typedef enum {
  QUESTION_REGRESSION,
  QUESTION_FIX,
  QUESTION_VARIANTS, // two variants differ on one version
  QUESTION_FAILURE,  // nothing passes
  QUESTION_OPEN,     // the verdict is inconclusive, so there are no sides yet
} QuestionKind;

// The component that is to blame.
typedef enum {
  CULPRIT_UNKNOWN,
  CULPRIT_HEADERS,
  CULPRIT_PTXAS,
  CULPRIT_NVLINK,
  CULPRIT_FATBINARY,
  CULPRIT_LIBRARIES,
  CULPRIT_FRONT_END,
  CULPRIT_LINKER, // only ever a suspect, since no experiment swaps it
  CULPRIT_DRIVER,
  CULPRIT_FLAGS,
  CULPRIT_HOST_COMPILER,
} Culprit;

typedef enum { BLAMED_HEADERS_NONE, BLAMED_HEADERS_CCCL, BLAMED_HEADERS_TOOLKIT } BlamedHeaders;

// The step in which a compile fails.
typedef enum {
  COMPILE_STAGE_UNKNOWN,
  COMPILE_STAGE_OPTIONS,
  COMPILE_STAGE_PREPROCESSOR,
  COMPILE_STAGE_CUDAFE,
  COMPILE_STAGE_CICC,
  COMPILE_STAGE_HOST_COMPILER,
  COMPILE_STAGE_NVRTC,
  COMPILE_STAGE_PTXAS,
  COMPILE_STAGE_FATBINARY,
  COMPILE_STAGE_NVLINK,
  COMPILE_STAGE_LINKER,
} CompileStage;
extern const char *const compile_stage_names[];

// What came of an experiment.
typedef enum {
  RESULT_NOT_RUN, // no evidence either way
  RESULT_WAITING,
  RESULT_PASSES,
  RESULT_FAILS,   // as the bad side does
  RESULT_DIFFERS, // it fails in another way
} Result;

// Indexed by their enumerations, and NULL-terminated. These words are stored.
extern const char *const question_names[], *const culprit_names[];

typedef struct {
  char *version, *variant;
} ExplainedSide;

typedef struct {
  Stage stage;
  Kind kind;
  char *reason;
} ExplainedFailure;

typedef struct {
  char *text;
  GPtrArray *experiments; // the names of those that support it
} Claim;

typedef struct {
  char *name, *description;
  Result result;
  char *reason; // why it failed or was not run, or NULL
  guint passes, failures;
  gint64 cell; // where its trials are, or 0
} ExperimentSummary;

typedef struct {
  char *code;       // "PTX" or "SASS"
  char *good, *bad; // the two builds, in words
  GPtrArray *lines; // each starts with - for the good build, or + for the bad one
  char *note;       // or NULL
} CodeDiff;

typedef struct {
  // What was asked, and under which conditions.
  char *probe, *variant, *axis, *list, *options;
  QuestionKind question;
  ExplainedSide *good, *bad; // NULL where there is no such side
  json_t *conditions;        // other axis, "gpu", "arch" or "host_compiler" -> its value; or NULL
  char *tools;               // a digest of the toolkits and drivers that were installed, or NULL
  char *at;                  // ISO 8601

  // The answer.
  char *summary;
  Culprit component;
  guint suspects;          // for CULPRIT_UNKNOWN: 1 << culprit for each one that is not cleared
  gboolean lacks_suspects; // it was stored by release 0.2.0, which listed none
  BlamedHeaders headers;
  char *library;             // for CULPRIT_LIBRARIES: the axis of the one that is to blame; or NULL
  ExplainedFailure *failure; // of the bad side, or NULL
  CompileStage stage;
  gboolean undefined_behaviour;
  GPtrArray *flags, *workarounds, *drivers; // that it needs, that avoid it, that it passes under

  // The evidence.
  GPtrArray *claims;      // Claim
  GPtrArray *experiments; // ExperimentSummary; the first is the bad side
  GPtrArray *diffs;       // CodeDiff
  json_t *commits;        // a verdict on CCCL's history, or NULL; see explanation_commits()

  gboolean complete;     // whether it has answered
  guint waiting, packed; // experiments that wait for a GPU; cells that were put in a pack
} Explanation;

// One with empty texts and lists.
Explanation *explanation_new(void);
void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)

json_t *explanation_to_json(const Explanation *explanation);

// A member that is absent, as some are in what older releases stored, reads as empty.
Explanation *explanation_from_json(const json_t *json);

typedef struct {
  const char *id, *subject;
} BoundaryCommit;

// The commits of CCCL that broke or fixed it, and in `summary` the verdict on that history. The
// caller frees the array; its texts and `summary` are borrowed from the explanation.
GPtrArray *explanation_commits(const Explanation *explanation, const char **summary);
