// A project that is given by its commands: [--name NAME] [--build CMD] -- COMMAND...
#pragma once

#include "cli/cli.h"
#include "probe/probe.h"

typedef struct {
  char *name, *build, *timeout;
} ProjectOptions;

#define PROJECT_OPTIONS_COMMANDS(project)                                                          \
  CLI_TEXT("build", (gpointer) & (project).build, "Build the project here with this command",      \
           "CMD"),                                                                                 \
      CLI_TEXT("timeout", (gpointer) & (project).timeout,                                          \
               "The time limit of the project's command", "SECONDS")
#define PROJECT_OPTIONS(project)                                                                   \
  CLI_TEXT("name", (gpointer) & (project).name, "The project's name; by default the directory's",  \
           "NAME"),                                                                                \
      PROJECT_OPTIONS_COMMANDS(project)

gboolean project_options_given(const Cli *cli, const ProjectOptions *project);
// The text of the probe that they describe, for the caller to free. `saved` has the overrides of
// one that is for the probes directory, and is NULL for one that is typed.
char *project_options_text(const Cli *cli, const ProjectOptions *project, const Overrides *saved,
                           GError **error);
// Keeps a typed project in the home, and makes it the command's argument. Without one, lets the
// arguments name projects that were typed before. `project` may be NULL.
gboolean project_options_apply(Cli *cli, const ProjectOptions *project, GError **error);
// Turns each NAME among --env's settings into NAME=VALUE, with the value that it has here.
void project_options_fill_env(Overrides *overrides);
