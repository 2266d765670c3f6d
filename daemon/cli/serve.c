#include "base/stop.h"
#include "cli/cli.h"
#include "cli/style.h"
#include "db/db.h"
#include "web/server.h"

#include <poll.h>
#include <stdio.h>

static char *listen_on;

static const GOptionEntry options[] = {
    CLI_TEXT("listen", (gpointer)&listen_on, "The address; 127.0.0.1:8350 by default", "HOST:PORT"),
    {0}};

static int run(Cli *cli, GError **error) {
  const char *address = listen_on ? listen_on : config_get(cli->home->config, NULL, "listen");
  Db *db =
      db_open(cli->home->database, DB_READ, error); // to refuse a bad one now, not on each page
  db_close(db);
  const Site site = {.home = cli->home, .probes_dir = cli->probes};
  g_autoptr(Server) server =
      db ? server_start(address ? address : "127.0.0.1:8350", &site, error) : NULL;
  if (!server)
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{ss}", "url", server_url(server)));
  else
    style_line(INK_PLAIN, "Serving %s (Ctrl-C stops it)", server_url(server));
  fflush(stdout);
  while (!stop_requested())
    poll(&(struct pollfd){.fd = stop_fd(), .events = POLLIN}, 1, -1);
  return EXIT_ANSWERED;
}

const CliCommand command_serve = {.name = "serve",
                                  .usage = "",
                                  .summary = "Serve the matrix page and the API",
                                  .options = options,
                                  .run = run};
