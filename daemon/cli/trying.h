// What the commands that try cells share: their options, and the words about a pack.
#pragma once

#include "cli/cli.h"
#include "engine/sweep.h"
#include "probe/corpus.h"

typedef struct {
  SweepOptions sweep;
  Overrides overrides;
  char *arch; // as typed
  int jobs;
  gboolean here; // a cluster's queue is too slow for the command
} Trying;

#define TRYING_PACK(trying)                                                                        \
  CLI_TEXT("pack", (gpointer) & (trying).sweep.pack,                                               \
           "Write the GPU work to a file, to run elsewhere", "FILE")
#define TRYING_ARCH(trying)                                                                        \
  CLI_TEXT("arch", (gpointer) & (trying).arch, "The target, such as sm_90", "ARCH")
#define TRYING_JOBS(trying)                                                                        \
  { "jobs", 'j', 0, G_OPTION_ARG_INT, &(trying).jobs, "Compiles at once", "N" }
#define TRYING_HERE(trying)                                                                        \
  TRYING_ARCH(trying),                                                                             \
      CLI_TEXTS("at", (gpointer) & (trying).sweep.plan.at, "Use only these versions of an axis",   \
                "AXIS=VERSIONS"),                                                                  \
      CLI_OVERRIDES((trying).overrides), TRYING_JOBS(trying)
#define TRYING_OPTIONS(trying) TRYING_PACK(trying), TRYING_HERE(trying)

// Checks the options, and opens the bench.
Bench *trying_open(const Cli *cli, Trying *trying, GError **error);

// Loads the probes that `picks` name, or all, and tells of those that are malformed or left out.
Corpus *trying_load(const Cli *cli, const Trying *trying, char *const *picks, GError **error);

// Makes this the question that later commands about these probes go on from. `axis` may be NULL.
gboolean trying_note_question(Bench *bench, const GPtrArray *probes, const char *axis,
                              GError **error);

void trying_print_pack(const Trying *trying, guint cells);
