#include "cli/cli.h"
#include "cli/style.h"
#include "probe/compile_commands.h"
#include "probe/skeleton.h"

static char *form, *database;
static int entry;

static const GOptionEntry options[] = {
    CLI_TEXT("form", (gpointer)&form,
             "kernel (the default), program, compile, ptx, python or shell", "FORM"),
    CLI_TEXT("from", (gpointer)&database, "Take FILE and its flags from a project",
             "compile_commands.json"),
    {"entry", 0, 0, G_OPTION_ARG_INT, &entry, "Which of FILE's entries to take, if it has several",
     "N"},
    {0}};

static int run(Cli *cli, GError **error) {
  if (!database != !cli->args[1] || (database && form) || entry < 0 || (entry && !database))
    return error_set(
        error, "write `new NAME [--form FORM]`, or `new NAME --from compile_commands.json FILE`");
  g_autofree char *note = NULL;
  g_autofree char *text =
      database ? compile_commands_probe(database, cli->args[1], (guint)entry, &note, error) : NULL;
  g_autofree char *path = !database ? skeleton_write(cli->probes, cli->args[0], form, error)
                          : text    ? skeleton_place(cli->probes, cli->args[0], ".cu", text, error)
                                    : NULL;
  if (!path)
    return EXIT_ERROR;
  g_autoptr(GPtrArray) lines = list_split(cli->json ? NULL : note, "\n");
  FOR_EACH (char, line, lines)
    style_line(COLOUR_PLAIN, "%s", line);
  if (cli->json)
    cli_print_json(json_pack("{so so}", "path", json_text(path), "note", json_text(note)));
  else
    style_line(COLOUR_PLAIN, "Wrote %s. %s: cubisect sweep %s", path,
               database ? "Now run" : "Edit it, then run", path);
  return EXIT_ANSWERED;
}

const CliCommand command_new = {
    .name = "new",
    .usage = "NAME [FILE]",
    .summary = "Write a probe skeleton, or a probe of a project's file",
    .example = "new my-bug --form kernel",
    .least = 1,
    .most = 2,
    .options = options,
    .may_lack_probes = TRUE,
    .run = run,
};
