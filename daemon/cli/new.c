#include "cli/cli.h"
#include "cli/project_options.h"
#include "cli/style.h"
#include "probe/compile_commands.h"
#include "probe/load.h"
#include "probe/skeleton.h"

static char *form, *database;
static int entry;
static ProjectOptions project;
static Overrides saved;

static const GOptionEntry options[] = {
    CLI_TEXT("form", (gpointer)&form,
             "kernel (the default), program, compile, ptx, python or shell", "FORM"),
    CLI_TEXT("from", (gpointer)&database, "Take FILE and its flags from a project",
             "compile_commands.json"),
    {"entry", 0, 0, G_OPTION_ARG_INT, &entry, "Which of FILE's entries to take, if it has several",
     "N"},
    PROJECT_OPTIONS_COMMANDS(project),
    CLI_TEXT("symptom", (gpointer)&saved.symptom, "The project's failure to look for", "REGEX"),
    CLI_TEXTS("env", (gpointer)&saved.env, "Set a variable for the project; repeatable",
              "NAME=VALUE"),
    CLI_SLOWDOWN(saved),
    {0}};

// The probe is loaded once, so that a mistake in it is told now and leaves no file.
static char *write_project(const Cli *cli, GError **error) {
  project_options_fill_env(&saved);
  g_autofree char *text = project_options_text(cli, &project, &saved, error);
  g_autofree char *path =
      text ? skeleton_place(cli->probes, cli->args[0], ".sh", text, error) : NULL;
  g_autoptr(Probe) probe = path ? probe_load(path, NULL, error) : NULL;
  if (path && !probe)
    files_remove(path);
  return probe ? g_steal_pointer(&path) : NULL;
}

static char *write_probe(const Cli *cli, char **note, GError **error) {
  const gboolean is_project = project_options_given(cli, &project);
  if (!database != !cli->args[1] || !!database + !!form + is_project > 1 || entry < 0 ||
      (entry && !database) || (!is_project && (project.timeout || overrides_given(&saved))))
    return error_null(error, "write `new NAME [--form FORM]`, `new NAME --from "
                             "compile_commands.json FILE`, or `new NAME [--build CMD] -- COMMAND`");
  if (is_project)
    return write_project(cli, error);
  if (!database)
    return skeleton_write(cli->probes, cli->args[0], form, error);
  g_autofree char *text = compile_commands_probe(database, cli->args[1], (guint)entry, note, error);
  return text ? skeleton_place(cli->probes, cli->args[0], ".cu", text, error) : NULL;
}

static int run(Cli *cli, GError **error) {
  g_autofree char *note = NULL;
  g_autofree char *path = write_probe(cli, &note, error);
  if (!path)
    return EXIT_ERROR;
  g_autoptr(GPtrArray) lines = list_split(cli->json ? NULL : note, "\n");
  FOR_EACH (char, line, lines)
    style_line(COLOUR_PLAIN, "%s", line);
  if (cli->json)
    cli_print_json(json_pack("{so so}", "path", json_text(path), "note", json_text(note)));
  else
    style_line(COLOUR_PLAIN, "Wrote %s. %s: cubisect sweep %s", path,
               database || project_options_given(cli, &project) ? "Now run" : "Edit it, then run",
               path);
  return EXIT_ANSWERED;
}

const CliCommand command_new = {
    .name = "new",
    .usage = "NAME [FILE] | NAME [--build CMD] -- COMMAND...",
    .takes_command = TRUE,
    .summary = "Write a probe: a skeleton, a project, or one file of a project",
    .example = "new my-bug --form kernel",
    .least = 1,
    .most = 2,
    .options = options,
    .may_lack_probes = TRUE,
    .run = run,
};
