// What the stages of one isolation share, and the running of the user's test, which judges them
// all.
#pragma once

#include "explain/experiment.h"
#include "model/isolation.h"
#include "search/guilty_sets.h"

typedef struct {
  ExperimentContext context;
  Isolation *isolation; // what has been found so far
  char *dir;            // in the cache: all that is needed to go on after an interruption
  json_t *results;      // of the mixes that were tried
  guint trials;         // how many passes in a row show that a mix passes
  int sm;               // of the GPU, or 0
  char *reason;         // why the latest mix failed or gave no result
  GError *error;        // once this is set, nothing more is run
} Isolator;

// One way to build and run the test.
typedef struct TestRun {
  const char *key; // the same text means the same mix
  const char *description;
  const Side *side;
  const char *wrapper_dir, *launch_dir; // see Experiment
  MixPurpose purpose;
  // Called before the test, and after it; either may be NULL. The second gives a reason, for the
  // caller to free, if the mix was not made as asked.
  gboolean (*prepare)(gpointer data, GError **error);
  char *(*check)(gpointer data, const Experiment *experiment);
  gpointer data;
} TestRun;

// Makes `dir` ready, and reads the results that it has.
gboolean isolator_open(Isolator *isolator, GError **error);
// Gives a stored result if there is one that will do.
MixResult isolator_run(Isolator *isolator, const TestRun *run);
// Asks for more trials from now on. FALSE if there would be too many.
gboolean isolator_try_harder(Isolator *isolator);
void isolator_forget_results(Isolator *isolator);

// Adds a finding for each guilty set. `what` is "file" or "kernel".
void isolator_note_sets(Isolator *isolator, const GPtrArray *sets, const char *what);
void isolator_note(Isolator *isolator, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Says why it goes no further, and returns FALSE.
gboolean isolator_stop(Isolator *isolator, const char *format, ...) G_GNUC_PRINTF(2, 3);
