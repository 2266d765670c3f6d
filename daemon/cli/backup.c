#include "cli/cli.h"
#include "cli/style.h"
#include "db/db.h"

static int run(Cli *cli, GError **error) {
  if (!db_backup(cli->home->database, cli->args[0], error))
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{so}", "path", json_text(cli->args[0])));
  else
    style_line(COLOUR_PLAIN, "Copied %s to %s.", cli->home->database, cli->args[0]);
  return EXIT_ANSWERED;
}

const CliCommand command_backup = {
    .name = "backup",
    .usage = "FILE",
    .summary = "Copy the database, even while it is in use",
    .example = "backup copy.db",
    .least = 1,
    .most = 1,
    .run = run,
};
