#include "service/nightly.h"

#include "base/progress.h"
#include "cli/cli.h"
#include "cli/style.h"
#include "db/changes.h"
#include "service/alerts.h"

static gboolean changed;

static const GOptionEntry options[] = {
    CLI_FLAG("changed", &changed, "Fetch nothing, and try only cells that were never tried"), {0}};

static json_t *news_of(const Home *home, const Run *run) {
  json_t *news = json_array();
  g_autoptr(Db) db = db_open(home->database, DB_READ, NULL);
  g_autoptr(GPtrArray) changes = db ? changes_news(db, NULL, run->began) : list_new();
  FOR_EACH (Change, change, changes)
    if (change->run == run->id)
      json_array_insert_new(news, 0, change_json(change));
  return news;
}

static void print_text(const Run *run, size_t news) {
  g_autoptr(GPtrArray) problems = json_get_list(run->summary, "problems");
  FOR_EACH (char, problem, problems)
    style_line(COLOUR_YELLOW, "Problem: %s", problem);
  g_autoptr(GPtrArray) counts = list_new();
  FOR_MEMBER (outcome, count, json_object_get(run->summary, "cells")) {
    list_addf(counts, "%d %s", (int)json_integer_value(count), outcome);
  }
  g_autofree char *cells = list_join(counts, ", ");
  style_line(COLOUR_PLAIN, "The run %s. Cells: %s. Changes: %zu.", run_state_names[run->state],
             *cells ? cells : "none", news);
}

static int run(Cli *cli, GError **error) {
  g_autoptr(Settings) settings = settings_read(cli->home, cli->probes_given, error);
  g_autoptr(Run) done = settings ? nightly_run(settings, !changed, error) : NULL;
  if (!done)
    return EXIT_ERROR;
  g_autoptr(json_t) news = news_of(cli->home, done);
  if (cli->json)
    cli_print_json(json_pack("{so sO}", "run", run_json(done), "changes", news));
  else
    print_text(done, json_array_size(news));
  g_autoptr(GError) undelivered = NULL;
  if (!cli->home->is_subcommand && !alerts_deliver(cli->home, &undelivered)) // else the daemon does
    progress_say("cubisect: %s", undelivered->message);
  return done->state == RUN_FINISHED && !undelivered ? EXIT_ANSWERED : EXIT_ERROR;
}

const CliCommand command_nightly = {
    .name = "nightly",
    .usage = "",
    .summary = "One run of the daemon's: fetch, sweep, bisect and alert",
    .example = "nightly --probes /srv/probes",
    .options = options,
    .starts_children = TRUE,
    .run = run,
};
