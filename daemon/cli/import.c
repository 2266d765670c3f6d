#include "base/progress.h"
#include "cli/cli.h"
#include "cli/matrix.h"
#include "engine/pack_io.h"

static void warn(const Import *import, const char *path) {
  if (import->unreadable)
    progress_say("cubisect: %s: %u damaged lines were left out", path, import->unreadable);
  if (!import->finished)
    progress_say(
        "cubisect: %s is cut short, and was imported as far as it is whole; copy it again, or "
        "run the pack or `export --all` again, for the rest",
        path);
}

// The verdicts of the rows that the results are of, along each axis that they differ on.
static gboolean print_imported(const Cli *cli, Db *db, const GPtrArray *cells, GError **error) {
  g_autoptr(GPtrArray) answers = verdict_query_of_cells(db, cli->home, cells);
  print_matrix(answers);
  return db_check(db, error);
}

static int run(Cli *cli, GError **error) {
  g_autoptr(Db) db =
      home_prepare(cli->home, error) ? db_open(cli->home->database, DB_WRITE, error) : NULL;
  if (!db)
    return EXIT_ERROR;
  g_autoptr(GPtrArray) cells = LIST_OF(cell_free);
  Import total = {.finished = TRUE};
  for (char **path = cli->args; *path; path++) {
    Import import = {.cells = cells};
    if (!pack_io_import(db, *path, &import, error))
      return EXIT_ERROR;
    warn(&import, *path);
    total =
        (Import){total.added + import.added, total.repeated + import.repeated,
                 total.unreadable + import.unreadable, total.finished && import.finished, cells};
  }
  if (cli->json)
    cli_print_json(json_pack("{si si si sb}", "added", (int)total.added, "already_stored",
                             (int)total.repeated, "damaged_lines", (int)total.unreadable,
                             "complete", total.finished));
  else if (!total.added || print_imported(cli, db, cells, error))
    style_line(COLOUR_PLAIN, "Imported %u new trials; %u were already stored.", total.added,
               total.repeated);
  return EXIT_ANSWERED;
}

const CliCommand command_import = {
    .name = "import",
    .usage = "FILE...",
    .summary = "Store the results of a pack, or those that another home exported",
    .example = "import work.pack.results",
    .least = 1,
    .most = G_MAXUINT,
    .run = run,
};
