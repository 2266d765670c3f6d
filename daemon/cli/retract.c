#include "cli/cli.h"
#include "cli/style.h"
#include "db/retractions.h"
#include "db/trials.h"

static char *since;
static gboolean undo;

static const GOptionEntry options[] = {
    CLI_TEXT("since", (gpointer)&since, "Only trials from this local date or time on",
             "2027-01-31[T08:00:00]"),
    CLI_FLAG("undo", &undo, "Let all the machine's retracted trials count again"),
    {0}};

static gboolean read_since(gint64 *start, GError **error) {
  if (!since)
    return TRUE;
  g_autofree char *full = g_strconcat(since, strchr(since, ':') ? "" : "T00:00:00", NULL);
  g_autoptr(GTimeZone) zone = g_time_zone_new_local();
  g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, zone);
  if (!time || undo)
    return error_set(error, "--since takes a date such as 2027-01-31, and does not go with --undo");
  *start = g_date_time_to_unix(time) * G_USEC_PER_SEC;
  return TRUE;
}

static int run(Cli *cli, GError **error) {
  const char *machine = cli->args[0];
  gint64 start = 0;
  g_autoptr(Db) db = read_since(&start, error) && home_prepare(cli->home, error)
                         ? db_open(cli->home->database, DB_WRITE, error)
                         : NULL;
  if (!db)
    return EXIT_ERROR;
  g_autoptr(GPtrArray) machines = trials_machines(db);
  g_autofree char *all = list_join(machines, ", ");
  if (!list_has(machines, machine))
    return db_check(db, error) &&
           error_set(error, "no trial was made on '%s'; the machines are: %s", machine,
                     machines->len ? all : "none");
  const gint64 count = undo ? retractions_undo(db, machine) : retractions_add(db, machine, start);
  if (!db_check(db, error))
    return EXIT_ERROR;
  if (cli->json)
    cli_print_json(json_pack("{sI}", undo ? "restored" : "retracted", (json_int_t)count));
  else
    style_line(COLOUR_PLAIN, "%" G_GINT64_FORMAT " trials from %s %s.", count, machine,
               undo ? "count again" : "are set aside; --undo brings them back");
  return EXIT_ANSWERED;
}

const CliCommand command_retract = {
    .name = "retract",
    .usage = "MACHINE",
    .summary = "Set aside the trials of a machine that was found faulty",
    .example = "retract node7 --since 2027-01-31",
    .least = 1,
    .most = 1,
    .options = options,
    .run = run,
};
