// What the commands share. Each one parses, calls and prints.
#pragma once

#include "base/common.h"
#include "base/home.h"

enum { EXIT_ANSWERED = 0, EXIT_NEW_FAILURE = 1, EXIT_ERROR = 2, EXIT_INCONCLUSIVE = 3 };

typedef struct Cli Cli;

typedef struct {
  const char *name, *usage, *summary;
  const char *example; // what follows "cubisect"
  guint least, most;   // arguments
  const GOptionEntry *options;
  gboolean starts_children, may_lack_probes;
  gboolean takes_command; // after --
  // Gives the exit status. Setting the error makes it EXIT_ERROR.
  int (*run)(Cli *cli, GError **error);
} CliCommand;

struct Cli {
  Home *home;
  char *probes;       // the probes directory
  char *probes_given; // --probes, or NULL
  gboolean json;
  char **args;    // NULL-terminated
  char **command; // the words after --, NULL-terminated and borrowed; or NULL
};

extern const CliCommand command_ack, command_known, command_bisect, command_compare, command_doctor,
    command_explain, command_export, command_fetch, command_first_bad, command_gate, command_import,
    command_isolate, command_list, command_new, command_nightly, command_reduce, command_report,
    command_retract, command_backup, command_serve, command_show, command_sweep;

int cli_main(int argc, char **argv);

// Where the user has no probes directory yet, takes that of the corpus that came with the program.
void cli_use_installed_corpus(Cli *cli);

// Prints `json` and releases it.
void cli_print_json(json_t *json);

// Options whose text is taken as it comes, whatever the locale.
#define CLI_TEXT(name, target, help, value)                                                        \
  { name, 0, 0, G_OPTION_ARG_FILENAME, target, help, value }
#define CLI_TEXTS(name, target, help, value)                                                       \
  { name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, target, help, value }
#define CLI_FLAG(name, target, help)                                                               \
  { name, 0, 0, G_OPTION_ARG_NONE, target, help, NULL }
#define CLI_SLOWDOWN(overrides)                                                                    \
  CLI_TEXT("slower", (gpointer) & (overrides).slower,                                              \
           "Fail when this much slower than the good side", "PERCENT"),                            \
      CLI_TEXT("metric", (gpointer) & (overrides).metric,                                          \
               "Compare the number that this captures, not the time", "REGEX"),                    \
      CLI_TEXT("better", (gpointer) & (overrides).better, "Which way the metric is better",        \
               "lower|higher")
#define CLI_OVERRIDES(overrides)                                                                   \
  CLI_TEXT("flags", (gpointer) & (overrides).flags, "Add to the probes' flags", "FLAGS"),          \
      CLI_TEXT("symptom", (gpointer) & (overrides).symptom, "The failure to look for", "REGEX"),   \
      CLI_TEXT("args", (gpointer) & (overrides).args, "A program's or script's arguments",         \
               "ARGS"),                                                                            \
      CLI_TEXTS("env", (gpointer) & (overrides).env, "Set a variable for it; repeatable",          \
                "NAME=VALUE"),                                                                     \
      CLI_TEXT("file", (gpointer) & (overrides).file, "Compile only this source of a project",     \
               "FILE"),                                                                            \
      CLI_SLOWDOWN(overrides)
