#include "base/list.h"
#include "cli/cli.h"
#include "cli/matrix.h"
#include "engine/matrix.h"
#include "search/wording.h"

#include <stdio.h>

static BoardQuery query;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&query.axis, "The axis to look along", "AXIS"),
    CLI_TEXTS("at", (gpointer)&query.at, "Use only trials with this version", "AXIS=VERSION"),
    CLI_OVERRIDES(query.overrides),
    {0}};

static void print_entry(const Entry *entry) {
  const Verdict *verdict = entry->verdict;
  g_autofree char *label = matrix_label(entry);
  g_autofree char *summary = wording_summary(verdict);
  g_autofree char *held = wording_held(verdict);
  const char *status = status_names[verdict->status];
  style_print(INK_BOLD, style_length(label) + 2, label);
  style_line(INK_DIM, "%s", entry->title);
  fputs("  ", stdout);
  style_print(status_ink(verdict->status), style_length(status) + 2, status);
  style_line(INK_BOLD, "%s: %s", entry->list, summary);
  if (entry->note)
    style_line(INK_PLAIN, "  %s", entry->note);
  g_autoptr(GPtrArray) details = wording_details(verdict);
  FOR_EACH (char, line, details)
    style_line(INK_PLAIN, "  %s", line);
  if (*held)
    style_line(INK_DIM, "  Held: %s", held);
}

static int run(Cli *cli, GError **error) {
  query.probes_dir = cli->probes;
  g_autoptr(Db) db = db_open(cli->home->database, DB_READ, error);
  g_autoptr(GPtrArray) entries =
      db ? board_probe(db, cli->home, &query, cli->args[0], NULL, error) : NULL;
  if (!entries)
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(board_json(entries));
  int status = EXIT_ANSWERED;
  FOR_EACH (Entry, entry, entries) {
    if (!cli->json) {
      fputs(entry == entries->pdata[0] ? "" : "\n", stdout);
      print_entry(entry);
    }
    if (entry->verdict->status == STATUS_INCONCLUSIVE)
      status = EXIT_INCONCLUSIVE;
  }
  return status;
}

const CliCommand command_first_bad = {.name = "first-bad",
                                      .usage = "PROBE",
                                      .summary =
                                          "Name the first bad version, from stored trials alone",
                                      .least = 1,
                                      .most = 1,
                                      .options = options,
                                      .run = run};
