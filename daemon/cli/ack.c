#include "cli/cli.h"
#include "cli/style.h"
#include "db/notes.h"
#include "results/triage.h"

static char *owner, *note, *ticket;
static gboolean undo;

static const GOptionEntry options[] = {
    CLI_TEXT("owner", (gpointer)&owner, "Who is looking at it; by default you", "NAME"),
    CLI_TEXT("note", (gpointer)&note, "What is known so far", "TEXT"),
    CLI_TEXT("ticket", (gpointer)&ticket, "Where it is tracked", "URL"),
    CLI_FLAG("undo", &undo, "Mark it as not looked at again"),
    {0}};

// The front page judges a probe as it is written, and its own page also as it was last asked about.
static GPtrArray *verdicts_of(const Cli *cli, Db *db, GError **error) {
  VerdictQuery query = {.probes_dir = cli->probes, .as_written = TRUE};
  GPtrArray *answers = verdict_query_probe(db, cli->home, &query, cli->args[0], NULL, error);
  query.as_written = FALSE;
  GPtrArray *asked =
      answers ? verdict_query_probe(db, cli->home, &query, cli->args[0], NULL, NULL) : NULL;
  if (asked)
    g_ptr_array_extend_and_steal(answers, asked);
  return answers;
}

// An option that is left out keeps the value that it has.
static json_t *earlier_ack(Db *db, const GPtrArray *answers) {
  FOR_EACH (ProbeVerdict, answer, answers) {
    json_t *ack = triage_ack(db, answer);
    if (ack)
      return ack;
  }
  return json_pack("{so ss ss}", "owner", json_text(g_get_user_name()), "note", "", "ticket", "");
}

static int run(Cli *cli, GError **error) {
  g_autoptr(Db) db =
      home_prepare(cli->home, error) ? db_open(cli->home->database, DB_WRITE, error) : NULL;
  g_autoptr(GPtrArray) answers = db ? verdicts_of(cli, db, error) : NULL;
  if (!answers)
    return EXIT_ERROR;
  const char *probe = ((ProbeVerdict *)answers->pdata[0])->probe;
  g_autoptr(json_t) failures = undo ? json_array() : triage_failures(answers);
  if (!undo && !json_array_size(failures))
    return error_set(error, "%s has no open failure; see `cubisect first-bad %s`", probe, probe);
  g_autoptr(json_t) ack = earlier_ack(db, answers);
  const char *const given[][2] = {{"owner", owner}, {"note", note}, {"ticket", ticket}};
  for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
    if (given[i][1])
      json_object_set_new(ack, given[i][0], json_text(given[i][1]));
  const gint64 now = g_get_real_time();
  json_object_update_new(ack, json_pack("{sI sO}", "at", (json_int_t)now, "failures", failures));
  notes_save_ack(db, probe, ack);
  if (!db_check(db, error))
    return EXIT_ERROR;
  json_object_update_new(ack, json_pack("{ss so}", "probe", probe, "at", json_time(now)));
  if (cli->json)
    cli_print_json(json_incref(ack));
  else if (undo)
    style_line(COLOUR_PLAIN, "%s is no longer acknowledged.", probe);
  else
    style_line(COLOUR_PLAIN, "%s is acknowledged by %s, until its failure changes.", probe,
               json_get_text(ack, "owner"));
  return EXIT_ANSWERED;
}

const CliCommand command_ack = {
    .name = "ack",
    .usage = "PROBE",
    .summary = "Say who is looking at a failure, without changing the probe",
    .example = "ack solver --owner kim --ticket https://example.org/issues/12",
    .least = 1,
    .most = 1,
    .options = options,
    .run = run,
};
