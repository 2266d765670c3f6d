// One attempt at a cell. Only a pass or a fail is evidence about a version.
#pragma once

#include "base/common.h"

typedef enum {
  OUTCOME_WAITING, // never a trial's: marks a cell that has none yet
  OUTCOME_PASS,
  OUTCOME_FAIL,
  OUTCOME_SKIP,  // this environment cannot test it
  OUTCOME_ERROR, // we or the machine failed
} Outcome;

typedef enum { STAGE_COMPILE, STAGE_RUN } Stage;

typedef enum {
  KIND_NONE,
  KIND_COMPILE_ERROR,
  KIND_CRASH,
  KIND_TIMEOUT,
  KIND_OUT_OF_MEMORY,
  KIND_LIMIT,
  KIND_CUDA_ERROR,
  KIND_WRONG_RESULT,
  KIND_EXIT,
  KIND_SLOWER,
  // The last two are kinds of skip.
  KIND_MISSING, // the version lacks something; see trial_skip_missing()
  KIND_NO_GPU,  // it was built, and cannot run here for want of a GPU
} Kind;

// Indexed by the enumerations above, and NULL-terminated. These words are stored.
extern const char *const outcome_names[], *const stage_names[], *const kind_names[];

typedef struct {
  char *uid; // one attempt is stored once, however often it is reported
  gint64 at; // microseconds since 1970
  char *machine;
  Outcome outcome;
  Stage stage;
  Kind kind;
  char *reason;     // one line
  char *signature;  // what makes two failures the same one
  gboolean symptom; // it matched the probe's symptom
  gboolean alone;   // it had a fresh process
  int signal;       // that ended a crash; known only to the process that saw it
  char *command, *log;
  json_t *metrics; // name -> number
  json_t *loaded;  // paths of the CUDA files that it used
  // The last two are for the command that made the trial, and are not stored.
  char *lacks;  // of a skip: the list of the toolkit's library that it needs; or NULL
  json_t *read; // paths of the other files that it read; or NULL
} Trial;

// Two reasons that are stored, and that a verdict knows: of a skip for `probe.requires: gpu`, and
// of a pass by a probe that must not compile.
#define SKIPPED_WITHOUT_GPU "requires gpu"
#define REJECTED_AS_WANTED "the compiler rejects it, as it must"

// A pass, made here and now, for the caller to amend. No stored text is ever NULL.
Trial *trial_new(Stage stage);
Trial *trial_copy(const Trial *trial);
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

// Makes the trial a skip or an error.
void trial_set_aside(Trial *trial, Outcome outcome, const char *format, ...) G_GNUC_PRINTF(3, 4);

// Makes the trial a skip because this version lacks a header, target, option or module, or fails
// its control. The verdict counts it as a failure if an older version has what this one lacks.
// What the machine or an incomplete install lacks is a plain skip.
void trial_skip_missing(Trial *trial, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Makes the trial a skip of the kind KIND_NO_GPU.
void trial_skip_no_gpu(Trial *trial);
// Notes the `lines` of a passing trial's output that may report a failure. They become its
// signature, one to a line. The verdict counts it as a failure if another version never prints
// them.
void trial_note_suspect_lines(Trial *trial, const GPtrArray *lines);
// The reason to show for such a failure. `reason` is the trial's, which is its first suspect line,
// and `line` is the one of its signature that counts. The caller frees the text.
char *trial_describe_suspect_line(const char *reason, const char *line);
// Makes the trial a failure, and derives its signature from `reason`.
void trial_fail(Trial *trial, Kind kind, const char *reason);

// If `value` is over `most`, makes a passing trial a failure of kind `limit`.
void trial_check_limit(Trial *trial, const char *name, double value, double most);

// Notes whether a failure shows `symptom` (which may be NULL) in `output` or its reason.
// Where the search gives up, a pass or a failure becomes an error.
void trial_match_symptom(Trial *trial, const GRegex *symptom, const char *output);

void trial_set_log(Trial *trial, const char *output);
void trial_set_text(char **member, const char *text);

// A long diagnostic is cut short, and where depends on the length of the path before it.
gboolean signatures_agree(const char *a, const char *b);

gboolean outcome_is_evidence(Outcome outcome);

// Of two outcomes of one cell, the one to show: fail, then pass, skip, error and waiting.
gboolean outcome_outranks(Outcome a, Outcome b);

// Compiles a probe's symptom. NULL without an error when `pattern` is NULL or empty.
GRegex *symptom_compile(const char *pattern, GError **error);

json_t *trial_to_json(const Trial *trial);

// NULL when `json` is not a whole trial.
Trial *trial_from_json(const json_t *json);
