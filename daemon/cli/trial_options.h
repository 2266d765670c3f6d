// What the commands that try cells share: their options, and the words about a pack.
#pragma once

#include "cli/cli.h"
#include "engine/sweep.h"
#include "probe/corpus.h"

typedef struct {
  SweepOptions sweep;
  Overrides overrides;
  char *arch, **at;   // as typed
  const char *source; // --from, or NULL
  int jobs;
  gboolean here; // a cluster's queue is too slow for the command
} TrialOptions;

#define TRIAL_OPTIONS_PACK(trial_options)                                                          \
  CLI_TEXT("pack", (gpointer) & (trial_options).sweep.pack,                                        \
           "Write the GPU work to a file, to run elsewhere", "FILE")
#define TRIAL_OPTIONS_ARCH(trial_options)                                                          \
  CLI_TEXT("arch", (gpointer) & (trial_options).arch, "The target, such as sm_90", "ARCH")
#define TRIAL_OPTIONS_JOBS(trial_options)                                                          \
  { "jobs", 'j', 0, G_OPTION_ARG_INT, &(trial_options).jobs, "Compiles at once", "N" }
#define TRIAL_OPTIONS_HERE(trial_options)                                                          \
  TRIAL_OPTIONS_ARCH(trial_options),                                                               \
      CLI_TEXTS("at", (gpointer) & (trial_options).at, "Use only these versions of an axis",       \
                "AXIS=VERSIONS"),                                                                  \
      CLI_OVERRIDES((trial_options).overrides), TRIAL_OPTIONS_JOBS(trial_options)
#define TRIAL_OPTIONS(trial_options)                                                               \
  TRIAL_OPTIONS_PACK(trial_options), TRIAL_OPTIONS_HERE(trial_options)

// Checks the options, opens a trial runner for `work`, and gives its exit status.
typedef int (*TrialWork)(const Cli *cli, TrialRunner *runner, GError **error);
int trial_options_run(const Cli *cli, TrialOptions *trial_options, TrialWork work, GError **error);

// For a caller that closes the runner itself.
TrialRunner *trial_options_open_runner(const Cli *cli, TrialOptions *trial_options, GError **error);

// Loads the probes that `picks` name, or all, and tells of those that are malformed or left out.
Corpus *trial_options_load(const Cli *cli, const TrialOptions *trial_options, char *const *picks,
                           GError **error);

// Makes this the question that later commands about these probes go on from. `axis` may be NULL.
gboolean trial_options_note_question(TrialRunner *runner, const GPtrArray *probes, const char *axis,
                                     GError **error);

void trial_options_print_pack(const TrialOptions *trial_options, guint cells);

// "sm_90" for what was typed after --arch. The caller frees it.
char *trial_options_read_arch(const char *typed, GError **error);
