#include "cli/cli.h"
#include "cli/style.h"
#include "probe/skeleton.h"

static char *form;

static const GOptionEntry options[] = {
    CLI_TEXT("form", (gpointer)&form,
             "kernel (the default), program, compile, ptx, python or shell", "FORM"),
    {0}};

static int run(Cli *cli, GError **error) {
  g_autofree char *path = skeleton_write(cli->probes, cli->args[0], form, error);
  if (!path)
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{so}", "path", json_text(path)));
  else
    style_line(INK_PLAIN, "Wrote %s. Edit it, then run: cubisect sweep %s", path, path);
  return EXIT_ANSWERED;
}

const CliCommand command_new = {.name = "new",
                                .usage = "NAME",
                                .summary = "Write a probe skeleton",
                                .least = 1,
                                .most = 1,
                                .options = options,
                                .may_lack_probes = TRUE,
                                .run = run};
