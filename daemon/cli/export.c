#include "cli/cli.h"
#include "cli/style.h"
#include "results/results_export.h"
#include "web/static_export.h"

static char *results;
static ResultsExport export;

static const GOptionEntry options[] = {
    CLI_TEXT("results", (gpointer)&results, "Write the new trials, for another home to import",
             "FILE"),
    CLI_FLAG("all", &export.all, "With --results: every trial, not only the new ones"),
    CLI_TEXT("machine", (gpointer) & export.machine, "With --results: the name to report under",
             "NAME"),
    {0}};

static int write_results(const Cli *cli, GError **error) {
  if (export.machine && !text_matches("\\A\\w[\\w.-]*\\z", export.machine))
    return error_set(error, "--machine takes a name of letters, digits, dots and dashes");
  g_autoptr(Db) db =
      home_prepare(cli->home, error) ? db_open(cli->home->database, DB_WRITE, error) : NULL;
  if (!db || !results_export(db, cli->home, results, &export, error))
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{so si si}", "path", json_text(results), "rows", (int)export.rows,
                             "trials", (int)export.trials));
  else
    style_line(COLOUR_PLAIN, "Exported %u trials. In another home: cubisect import %s",
               export.trials, results);
  return EXIT_ANSWERED;
}

static int run(Cli *cli, GError **error) {
  if (!results == !cli->args[0] || (!results && (export.all || export.machine)))
    return error_set(error, "usage: cubisect export %s", command_export.usage);
  if (results)
    return write_results(cli, error);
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
    .usage = "DIR | --results FILE",
    .summary = "Write the dashboard as static files, or the trials for another home",
    .example = "export public_html",
    .options = options,
    .most = 1,
    .run = run,
};
