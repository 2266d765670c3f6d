#include "cli/cli.h"
#include "cli/known_text.h"
#include "cli/matrix.h"
#include "explain/known.h"
#include "model/at_option.h"

#include <stdio.h>

static VerdictQuery query;
static char **typed_at;

static const GOptionEntry options[] = {
    CLI_TEXT("axis", (gpointer)&query.axis, "The axis to look along", "AXIS"),
    CLI_TEXTS("at", (gpointer)&typed_at, "Use only trials with this version", "AXIS=VERSION"),
    CLI_OVERRIDES(query.overrides),
    {0}};

static int run(Cli *cli, GError **error) {
  query.probes_dir = cli->probes;
  g_autoptr(json_t) at = query.at = at_option_read(typed_at, error);
  g_autoptr(Db) db = at ? db_open(cli->home->database, DB_READ, error) : NULL;
  g_autoptr(GPtrArray) answers =
      db ? verdict_query_probe(db, cli->home, &query, cli->args[0], NULL, error) : NULL;
  if (!answers)
    return EXIT_ERROR;
  json_t *json = cli->json ? verdict_query_json(answers) : NULL;
  FOR_JSON (verdict, json, "verdicts")
    known_add_like(verdict, cli->home, answers->pdata[verdict_index]);
  if (json)
    cli_print_json(json);
  for (guint i = 0; !cli->json && i < answers->len; i++) {
    fputs(i ? "\n" : "", stdout);
    print_answer(answers->pdata[i]);
    known_text_like(cli->home, answers->pdata[i]);
  }
  return verdict_query_is_conclusive(answers) ? EXIT_ANSWERED : EXIT_INCONCLUSIVE;
}

const CliCommand command_first_bad = {
    .name = "first-bad",
    .usage = "PROBE",
    .summary = "Name the first bad version, without running anything",
    .example = "first-bad repro.cu",
    .least = 1,
    .most = 1,
    .options = options,
    .run = run,
};
