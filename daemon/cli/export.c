#include "cli/cli.h"
#include "cli/style.h"
#include "web/static_export.h"

static int run(Cli *cli, GError **error) {
  const Website site = {.home = cli->home, .probes_dir = cli->probes};
  const guint files = static_export_write(&site, cli->args[0], error);
  if (!files)
    return EXIT_ERROR;
  g_autofree char *index = g_build_filename(cli->args[0], "index.html", NULL);
  if (cli->json)
    cli_print_json(json_pack("{so si}", "index", json_text(index), "files", (int)files));
  else
    style_line(COLOUR_PLAIN, "Exported %u files. Open %s", files, index);
  return EXIT_ANSWERED;
}

const CliCommand command_export = {
    .name = "export",
    .usage = "DIR",
    .summary = "Write the dashboard as static files",
    .example = "export public_html",
    .least = 1,
    .most = 1,
    .run = run,
};
