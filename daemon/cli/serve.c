#include "cli/cli.h"
#include "cli/style.h"
#include "service/service.h"

#include <stdio.h>

static char *listen_on;
static gboolean no_runs, as_json;

static const GOptionEntry options[] = {
    CLI_TEXT("listen", (gpointer)&listen_on, "The address; 127.0.0.1:8350 by default", "HOST:PORT"),
    CLI_FLAG("no-runs", &no_runs, "Only serve what is stored"),
    {0}};

static void announce(const char *url) {
  if (as_json)
    cli_print_json(json_pack("{ss}", "url", url));
  else
    style_line(COLOUR_PLAIN, "Serving %s (Ctrl-C stops it)", url);
  fflush(stdout);
}

static int run(Cli *cli, GError **error) {
  as_json = cli->json;
  const ServiceOptions service = {
      .listen = listen_on, .probes = cli->probes_given, .runs = !no_runs, .announce = announce};
  return service_run(&service, error) ? EXIT_ANSWERED : EXIT_ERROR;
}

const CliCommand command_serve = {
    .name = "serve",
    .usage = "",
    .summary = "The daemon: nightly runs, alerts, pages and the API",
    .example = "serve --listen 127.0.0.1:8350",
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
