// What the commands that try cells share: their options, and the words about a pack.
#pragma once

#include "cli/cli.h"
#include "engine/sweep.h"

typedef struct {
  SweepOptions sweep;
  Overrides overrides;
  char *arch; // as typed
  int jobs;
  gboolean here; // a cluster's queue is too slow for the command
} Trying;

#define TRYING_OPTIONS(trying)                                                                     \
  CLI_TEXT("pack", (gpointer) & (trying).sweep.pack,                                               \
           "Write the GPU work to a file, to run elsewhere", "FILE"),                              \
      TRYING_HERE(trying)
#define TRYING_HERE(trying)                                                                        \
  CLI_TEXT("arch", (gpointer) & (trying).arch, "The target, such as sm_90", "ARCH"),               \
      CLI_TEXTS("at", (gpointer) & (trying).sweep.plan.at, "Use only these versions of an axis",   \
                "AXIS=VERSIONS"),                                                                  \
      CLI_OVERRIDES((trying).overrides), {                                                         \
    "jobs", 'j', 0, G_OPTION_ARG_INT, &(trying).jobs, "Compiles at once", "N"                      \
  }

// Checks the options, and opens the bench.
Bench *trying_open(const Cli *cli, Trying *trying, GError **error);

void trying_print_pack(const Trying *trying, guint cells);
